"""From what came out of the jail, none of it trusted, to a result for each test."""

from __future__ import annotations

import itertools
import time

import msgspec

from mendgate.sandbox.jail import limits
from mendgate.sandbox.jail.explain import clip, show
from mendgate.sandbox.jail.protocol import Job
from mendgate.sandbox.jail.stdio import describe_exit
from mendgate.types import Outcome, Run, StdioCase

SERVER_LOST = "the sandbox was stopped"
_KEPT_OUTPUT = 8192
_MOST_OUTPUT = 64 * limits.MIB
_DETAIL_LENGTH = 600
_EVENT = msgspec.json.Decoder(tuple[str, int, str])


class Transcript:
    """All that one run said and did."""

    def __init__(self, job: Job) -> None:
        self.started_at = 0.0
        self.status: int | None = None
        self.stopped = ""
        """Why the run was ended from outside."""
        self._nonce, self.seconds = job.nonce, job.seconds
        self._events = bytearray()
        self._head = self._tail = b""
        self._output_size = 0

    def add_events(self, data: bytes) -> None:
        if data and not self.started_at:
            self.started_at = time.monotonic()
        if len(self._events) <= _MOST_OUTPUT:
            self._events += data

    def add_output(self, data: bytes) -> None:
        self._output_size += len(data)
        room = _KEPT_OUTPUT - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_OUTPUT:]

    def overrun(self, late: bool) -> str:
        if max(self._output_size, len(self._events)) > _MOST_OUTPUT:
            return f"the program printed more than {_MOST_OUTPUT // limits.MIB} MiB"
        return self._timed_out() if late else ""

    @property
    def lost_its_server(self) -> bool:
        return self.status is None and self.stopped in ("", SERVER_LOST)

    def to_run(self, backend: str, names: tuple[str, ...], cases: tuple[StdioCase, ...]) -> Run:
        events = self._read_events()
        said = {kind: (number, text) for kind, number, text in events}
        if "unable" in said:
            return Run(backend=backend, not_run=clip(said["unable"][1], _DETAIL_LENGTH))
        error, line, ending = self._ending(said)
        results, stray = _results(events, len(names), cases)
        if "loaded" in said:
            error, line = "", 0
        else:
            results, ending = {}, f"{error} (line {line})" if line else error
        if stray and names and len(results) == len(names) and not any(results.values()):
            results[len(names) - 1] = stray  # A failure outside any test must not vanish.
        # The first test without a result is the one that was running.
        for order, index in enumerate(sorted(set(range(len(names))) - set(results))):
            later = order and ending and not error
            results[index] = stray or (f"not run: {ending}" if later else ending) or "did not run"
        outcomes = tuple(
            Outcome(name, not results[index], clip(results[index], _DETAIL_LENGTH))
            for index, name in enumerate(names)
        )
        return Run(
            backend=backend,
            outcomes=outcomes,
            error=clip(error, _DETAIL_LENGTH),
            error_line=line or None,
            output=self._output(),
        )

    def _ending(self, said: dict[str, tuple[int, str]]) -> tuple[str, int, str]:
        """How the run ended early: as a load error, the solution's line, and as a test's detail."""
        if "error" in said:
            return said["error"][1] or "Error", said["error"][0], ""
        if "finished" in said:
            return "", 0, ""
        if "timeout" in said or self.stopped == self._timed_out():
            line = said.get("timeout", (0, ""))[0]
            where = f" at line {line}" if line else ""
            return f"TimeoutError: {self._timed_out()}", line, self._timed_out() + where
        if self.stopped or self.status is None:
            reason = self.stopped or SERVER_LOST
            return f"RuntimeError: {reason}", 0, reason
        reason = describe_exit(self.status)
        kind = "SystemExit" if self.status >= 0 else "RuntimeError"
        return f"{kind}: {reason}", 0, f"{reason} before the test finished"

    def _timed_out(self) -> str:
        return f"timed out after {self.seconds:g} s"

    def _read_events(self) -> list[tuple[str, int, str]]:
        events = []
        for piece in self._events.split(self._nonce.encode())[1:]:
            try:
                events.append(_EVENT.decode(piece.partition(b"\n")[0]))
            except ValueError:
                continue
        return events

    def _output(self) -> str:
        cut = self._output_size - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes left out]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")


def _results(
    events: list[tuple[str, int, str]], total: int, cases: tuple[StdioCase, ...]
) -> tuple[dict[int, str], str]:
    """Each test's first failure, or "" for a pass; and the first failure outside any test."""
    results: dict[int, str] = {}
    stray = ""
    for kind, index, text in events:
        if not 0 <= index < total:
            stray = stray or (text if kind == "failed" else "")
        elif results.get(index):
            continue
        elif kind == "failed":
            given = f"with input {show(cases[index].stdin)}: " if cases else ""
            results[index] = given + (text or "failed")
        elif kind == ("printed" if cases else "passed"):
            results[index] = _compare_output(cases[index], text) if cases else ""
    return results, stray


def kept_output(case: StdioCase) -> int:
    """How many bytes to read: enough to tell that a longer output is wrong."""
    return 2 * len(case.stdout.encode()) + _KEPT_OUTPUT


def _compare_output(case: StdioCase, printed: str) -> str:
    got, expected = (
        [line.rstrip() for line in text.rstrip().split("\n")] for text in (printed, case.stdout)
    )
    if got == expected and len(printed.encode()) < kept_output(case):
        return ""
    detail = f"with input {show(case.stdin)}: printed {show(printed)}, expected {show(case.stdout)}"
    if show(case.stdout).endswith("..."):
        for number, (ours, theirs) in enumerate(itertools.zip_longest(got, expected), 1):
            if ours != theirs:
                return f"{detail}; line {number} is {show(ours)}, not {show(theirs)}"
    return detail
