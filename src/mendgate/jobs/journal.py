"""A run's folder: its settings, and a file for each finished job."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import filelock
import msgspec

from mendgate.errors import InputError, NewerFormatError
from mendgate.files import read_record, recall, remember, write_atomically
from mendgate.jobs.job import Job, Result


class _Plan(msgspec.Struct):
    version: Literal[1]
    settings: dict[str, Any]


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:24]


@dataclass(frozen=True)
class Journal:
    folder: Path

    @contextmanager
    def held(self, settings: Mapping[str, object]) -> Iterator[None]:
        """Start the run, or resume it if it has these settings."""
        lock = filelock.FileLock(self.folder / "run.lock", blocking=False)
        try:
            self._results.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"Another run is using {self.folder}.") from None
        except OSError as error:
            raise InputError(f"Cannot keep a run in {self.folder}: {error.strerror}.") from None
        try:
            self._agree_on(msgspec.json.decode(msgspec.json.encode(settings)))
            yield
        finally:
            lock.release()

    def find(self, job: Job[Result], form: type[Result]) -> Result | None:
        return recall(self._path(job), form)

    def record(self, job: Job[Result], result: Result) -> None:
        remember(self._path(job), result)

    @property
    def _results(self) -> Path:
        return self.folder / "jobs"

    def _path(self, job: object) -> Path:
        return self._results / f"{digest([type(job).__name__, job])}.json"

    def _agree_on(self, settings: dict[str, Any]) -> None:
        path = self.folder / "run.json"
        has_results = any(self._results.glob("*.json"))
        try:
            earlier = read_record(path, _Plan).settings if path.exists() else None
        except NewerFormatError:
            raise
        except InputError as error:
            if has_results:
                raise InputError(
                    f"{error} The finished jobs are kept: delete that file to resume with the "
                    "same settings."
                ) from None
            earlier = None
        # A run that has finished nothing, perhaps for a mistyped name, binds no one.
        if earlier is None or not has_results:
            write_atomically(path, msgspec.json.format(msgspec.json.encode(_Plan(1, settings))))
            return
        changed = [
            f"{name} was {was!r}, and is now {settings.get(name)!r}"
            for name, was in earlier.items()
            if was != settings.get(name)
        ]
        if changed:
            raise InputError(
                f"{self.folder} holds a run with other settings: {'; '.join(changed[:3])}. "
                "Give another --output: model calls that are cached will not be made again."
            )
