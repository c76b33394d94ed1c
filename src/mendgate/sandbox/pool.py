"""The sandbox that callers hold: it picks a backend, and keeps a warm jail for each busy thread."""

from __future__ import annotations

import contextlib
import os
import platform
import secrets
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from mendgate.errors import InputError
from mendgate.sandbox.backends import BACKENDS, Backend, UnavailableError
from mendgate.sandbox.interpreter import Interpreter, find_interpreter
from mendgate.sandbox.jail.protocol import Job
from mendgate.sandbox.results import kept_output
from mendgate.sandbox.suites import prepare
from mendgate.types import Run, Suite

if TYPE_CHECKING:
    from mendgate.sandbox.server import ForkServer

_CLOSED = "The sandbox was closed."
_LONGEST_TIMEOUT = 86_400
_SELF_TEST = """
import os
for flags in (os.O_RDONLY, os.O_WRONLY):
    try:
        os.open({outside!r}, flags)
    except OSError:
        continue
    raise RuntimeError("a file outside the sandbox could be opened")
"""


@dataclass(frozen=True, slots=True)
class BackendStatus:
    name: str
    available: bool
    reason: str = ""
    """Why its self-test failed."""


class SandboxPool:
    def __init__(
        self,
        interpreter: Interpreter,
        timeout: float,
        backends: Sequence[Backend],
        preload: Sequence[str] = (),
    ) -> None:
        self._interpreter, self._timeout, self._preload = interpreter, timeout, tuple(preload)
        self._untried = list(backends)
        self._reasons: list[str] = []
        self._backend_found: Backend | None = None
        self._choosing = threading.Lock()
        self._idle: list[ForkServer] = []
        self._busy: set[ForkServer] = set()
        self._closed = False
        self._lock = threading.Lock()
        # More at once would only make each slower, and time some out.
        self._slots = threading.Semaphore(max(4, os.cpu_count() or 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, code: str, suite: Suite | None = None) -> Run:
        tests = prepare(suite)
        cases = suite.cases if suite else ()
        job = Job(
            secrets.token_hex(16),
            self._timeout,
            code.removeprefix("\ufeff").encode(errors="replace").decode(),
            suite.source if suite else "",
            compiled_tests=tests.compiled if self._interpreter.shares_our_bytecode else b"",
            inputs=tuple((case.stdin, kept_output(case)) for case in cases),
            setup=suite.setup if suite else "",
        )
        warm = [tests.runner] if tests.runner else []
        if job.tests and not job.compiled_tests:
            warm.append(".rewrite")
        with self._slots:
            lost_before = False
            # An idle server may have been killed. Once they are used up, new ones are tried.
            for _ in range(len(self._idle) + 3):
                try:
                    with self._lease(self._backend()) as server:
                        transcript = server.execute(job, warm)
                except (UnavailableError, OSError) as error:
                    return Run(not_run=_CLOSED if self._closed else str(error))
                if self._closed:
                    return Run(not_run=_CLOSED)
                if not transcript.started_at:
                    continue
                # A server killed from outside says nothing of the code, unless it happens twice.
                if lost_before or not transcript.lost_its_server:
                    return transcript.to_run(server.backend.name, tests.names, cases)
                lost_before = True
        return Run(not_run="The sandbox stopped before it could run the code.")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            busy = list(self._busy)
        for server in (*idle, *busy):
            server.interrupt()
        for server in idle:
            server.close()
        for server in busy:  # The thread that is using it closes it.
            server.wait()

    def self_test(self, backend: Backend) -> str:
        """Why the backend cannot be used, or "" if it can."""
        try:
            with self._lease(backend) as server, tempfile.NamedTemporaryFile() as outside:
                job = Job(secrets.token_hex(16), 30, _SELF_TEST.format(outside=outside.name))
                run = server.execute(job).to_run(backend.name, (), ())
                server.reusable &= not run.error
        except (UnavailableError, OSError) as error:
            return str(error)
        return run.error

    def _backend(self) -> Backend:
        with self._choosing:
            while self._backend_found is None and self._untried:
                backend = self._untried[0]
                if reason := self.self_test(backend):
                    self._reasons.append(f"{backend.name}: {reason}")
                    del self._untried[0]
                else:
                    self._backend_found = backend
        if self._backend_found is None:
            reasons = "; ".join(self._reasons) or f"there is none for {platform.system()}"
            raise UnavailableError(f"No sandbox works here ({reasons}), so nothing was run.")
        return self._backend_found

    @contextlib.contextmanager
    def _lease(self, backend: Backend) -> Iterator[ForkServer]:
        if sys.platform != backend.platform:
            system = "Linux" if backend.platform == "linux" else "macOS"
            raise UnavailableError(f"it needs {system}")
        from mendgate.sandbox.server import ForkServer  # Windows cannot import it.

        with self._lock:
            if self._closed:
                raise UnavailableError(_CLOSED)
            warm = self._idle.pop() if self._idle else None
            server = warm or ForkServer(backend, self._interpreter, self._preload)
            self._busy.add(server)
        try:
            if not warm:
                server.wait_until_ready()
            yield server
        finally:
            with self._lock:
                if keep := server.reusable and not self._closed:
                    self._idle.append(server)
                    self._busy.remove(server)
            if not keep:
                server.close()
                with self._lock:
                    self._busy.remove(server)


def open_sandbox(
    *,
    python: str | None = None,
    timeout: float = 10,
    backend: str | None = None,
    preload: Sequence[str] = (),
) -> SandboxPool:
    """A sandbox that starts on first use.

    `python` is an interpreter or a virtual environment, `timeout` the seconds for one whole run,
    and `preload` the installed modules to import once rather than in each run.
    """
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"The timeout is {timeout}: give up to {_LONGEST_TIMEOUT} seconds.")
    if backend is None:
        backends = [known for known in BACKENDS if known.platform == sys.platform]
    elif not (backends := [known for known in BACKENDS if known.name == backend]):
        names = ", ".join(known.name for known in BACKENDS)
        raise InputError(f"There is no sandbox backend {backend!r}: choose from {names}.")
    return SandboxPool(find_interpreter(python), timeout, backends, preload)


def probe_backends(python: str | None = None) -> tuple[BackendStatus, ...]:
    """Run each backend's self-test, best backend first."""
    interpreter = find_interpreter(python)
    statuses = []
    for backend in BACKENDS:
        with SandboxPool(interpreter, 10, [backend]) as sandbox:
            reason = sandbox.self_test(backend)
        statuses.append(BackendStatus(backend.name, not reason, reason))
    return tuple(statuses)
