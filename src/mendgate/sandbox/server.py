"""One jail with its fork server, seen from outside. It runs one job at a time."""

from __future__ import annotations

import contextlib
import errno
import marshal
import os
import secrets
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from mendgate.parsing import quiet_parser
from mendgate.sandbox import usage
from mendgate.sandbox.backends import (
    JAIL,
    NAMESPACE_FOLDERS,
    Backend,
    UnavailableError,
    readable_paths,
)
from mendgate.sandbox.broker import Broker
from mendgate.sandbox.interpreter import Interpreter, environment, lent_packages
from mendgate.sandbox.jail.keeper import REMOVE_FOLDER
from mendgate.sandbox.jail.processes import ProcessTree
from mendgate.sandbox.jail.protocol import MARSHAL_VERSION, SOLUTION_FILE, Job, Layout
from mendgate.sandbox.jail.rewrite import precompile
from mendgate.sandbox.results import SERVER_LOST, Transcript
from mendgate.sandbox.scratch import Scratch
from mendgate.sandbox.streams import Streams

_BOOT = """
import sys
del sys.path[0]
jail = sys.modules["_jail"] = type(sys)("_jail")
jail.__path__ = [sys.argv[1]]
from _jail.keeper import main
main()
"""
_START_SECONDS = 120.0
_GRACE_SECONDS = 0.5
_TICK_SECONDS = 0.05
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ForkServer:
    def __init__(self, backend: Backend, interpreter: Interpreter, preload: Sequence[str]) -> None:
        self.backend = backend
        self.reusable = False
        self._preload = preload
        self._shares_bytecode = interpreter.shares_our_bytecode
        self._warmed: set[str] = set()
        private = Path(tempfile.gettempdir()).resolve() / f"mendgate_{secrets.token_hex(8)}"
        writable = NAMESPACE_FOLDERS if backend.namespaced else (str(private),)
        self._working = writable[0]
        readable = readable_paths(interpreter)
        command = backend.wrapper(readable, self._working)
        self._control, theirs = socket.socketpair()
        with theirs:
            layout = Layout(
                backend.namespaced,
                self._working,
                writable,
                (*readable, *backend.also_readable),
                backend.newest_landlock_abi,
                lent_packages(),
                theirs.fileno(),
            )
            self._keeper = subprocess.Popen(
                [*command, interpreter.executable, "-c", _BOOT, str(JAIL)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env=environment(interpreter, self._working),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._tell_keeper(marshal.dumps(tuple(layout), MARSHAL_VERSION))
        self._tree = ProcessTree(self._keeper.pid)
        self._pid = 0
        self._scratch = Scratch([])
        self._broker: Broker | None = None

    def wait_until_ready(self) -> None:
        self._control.settimeout(_START_SECONDS)
        with contextlib.suppress(OSError):
            pid, descriptors, _, _ = socket.recv_fds(self._control, 32, 8)
            self._pid = int(pid or 0)
        if not self._pid:
            raise UnavailableError(self._last_words())
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if not self.backend.namespaced:
            self._tree = ProcessTree(self._pid)
        if sys.platform == "linux":
            self._broker = Broker(descriptors.pop(), self._tree, self._working)
        self._scratch = Scratch(descriptors)

    def execute(self, job: Job, warm: Sequence[str] = ()) -> Transcript:
        """Run a job, after the server has imported the modules in `warm`."""
        self.reusable = False
        transcript = Transcript(job)
        if self._shares_bytecode:
            path = f"{self._working}/{SOLUTION_FILE}"
            with quiet_parser():
                job = job._replace(compiled_code=precompile(job.code, path))
        self._tree.forget_outsiders()
        if self._broker:
            self._broker.begin_run()
        channel, their_channel = socket.socketpair()
        output, their_output = os.pipe()
        with channel, os.fdopen(output, "rb", buffering=0):
            try:
                self._scratch.write_solution(job.code)
                cold = [name for name in (*self._preload, *warm) if name not in self._warmed]
                self._warmed.update(cold)
                request = [" ".join(cold).encode() or b" "]
                socket.send_fds(self._control, request, [their_channel.fileno(), their_output])
            except OSError as error:
                if error.errno in _NO_ROOM:
                    raise UnavailableError(
                        f"The code cannot be written to {self._working}: {error.strerror}."
                    ) from None
                return transcript
            finally:
                their_channel.close()
                os.close(their_output)
            streams = Streams(channel, output, marshal.dumps(tuple(job), MARSHAL_VERSION))
            self._supervise(streams, transcript)
            streams.drain(transcript)
        self.reusable = self.reusable and self._scratch.wipe()
        return transcript

    def interrupt(self) -> None:
        """End the jail. Safe from any thread, while another is inside `execute`."""
        self._tell_keeper(b"\0")

    def wait(self) -> None:
        try:
            self._keeper.wait(timeout=_START_SECONDS)
        except subprocess.TimeoutExpired:
            self._keeper.kill()
            self._keeper.wait()

    def close(self) -> None:
        self.interrupt()
        self.wait()
        if self._keeper.returncode and not self.backend.namespaced:
            self._clean_up_for_keeper()
        self._scratch.close()
        if self._broker:
            os.close(self._broker.listener)
        for stream in (self._control, self._keeper.stdin, self._keeper.stderr):
            if stream:
                stream.close()

    def _supervise(self, streams: Streams, transcript: Transcript) -> None:
        poller = select.poll()
        poller.register(self._control, select.POLLIN)
        if self._broker:
            poller.register(self._broker.listener, select.POLLIN)
        if streams.send():
            poller.register(streams.channel, select.POLLOUT)
        tick = time.monotonic() + _TICK_SECONDS
        start_by = tick + _START_SECONDS
        while not transcript.stopped:
            for descriptor, events in poller.poll(max(0, tick - time.monotonic()) * 1000):
                if descriptor == self._control.fileno():
                    self._note_exit(transcript)
                    return
                self._serve(descriptor, events, poller, streams, transcript)
            if (now := time.monotonic()) >= tick:
                # Most runs are over by the first tick, and never wake this thread for a write.
                streams.watch(poller)
                started = transcript.started_at
                deadline = started + transcript.seconds + _GRACE_SECONDS if started else start_by
                transcript.stopped = self._excess() or transcript.overrun(now > deadline)
                tick = time.monotonic() + _TICK_SECONDS

    def _serve(
        self,
        descriptor: int,
        events: int,
        poller: select.poll,
        streams: Streams,
        transcript: Transcript,
    ) -> None:
        if self._broker and descriptor == self._broker.listener:
            if events & select.POLLIN:
                self._broker.answer()
        elif events & select.POLLOUT:
            if not streams.send():
                poller.modify(descriptor, select.POLLIN)
        elif not streams.receive(descriptor, transcript):
            poller.unregister(descriptor)

    def _note_exit(self, transcript: Transcript) -> None:
        with contextlib.suppress(OSError, ValueError):
            transcript.status, reusable = map(int, self._control.recv(64).split())
            # A closed port lingers, and would refuse the next run that binds it.
            self.reusable = bool(reusable) and not (self._broker and self._broker.bound_a_port)

    def _excess(self) -> str:
        if self._keeper.poll() is not None:
            return SERVER_LOST
        return usage.excess(self._tree.descendants() if self._broker else {}, self._scratch)

    def _tell_keeper(self, data: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):
            while data and self._keeper.stdin:
                data = data[self._keeper.stdin.write(data) :]

    def _last_words(self) -> str:
        self.interrupt()
        self.wait()
        words = self._keeper.stderr.read() if self._keeper.stderr else b""
        return words.decode(errors="replace").strip().rpartition("\n")[2] or "it did not start"

    def _clean_up_for_keeper(self) -> None:
        """The keeper was killed. The server's pid is still its own while its socket is open."""
        self._control.setblocking(False)
        try:
            while self._control.recv(64):
                pass
        except BlockingIOError:
            if self._broker:
                self._tree.kill()
            if self._pid:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._pid, signal.SIGKILL)
        except OSError:
            pass
        subprocess.run([*REMOVE_FOLDER, self._working], capture_output=True)
