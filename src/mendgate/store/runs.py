"""Recording, finding and erasing runs."""

from __future__ import annotations

import os
import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

import msgspec

from mendgate import config
from mendgate.errors import InputError
from mendgate.files import BAD_JSON
from mendgate.store.database import DAMAGED, Database, StoreError
from mendgate.store.redaction import keys_among, keys_in, redacted
from mendgate.store.reviews import Reviews
from mendgate.store.search import Day, Query, Summary, Trends, Weakness
from mendgate.store.stored import StoredRun, stored_answer
from mendgate.types import Answer

SECONDS_IN_A_DAY = 86_400
_PROMPT_START = 200
# Deleting in batches keeps any one transaction short, so that other writers get their turn.
_BATCH = 100
_WHOLE_RUNS = "SELECT * FROM runs JOIN texts ON run = number"


class StoreSettings(config.Section, frozen=True, kw_only=True):
    """The `[store]` table."""

    enabled: bool = True
    keep_days: config.Positive | None = None


@dataclass(frozen=True)
class Entry:
    """A finished run. `source` names the front end that served it."""

    source: str
    model: str
    prompt: str
    answer: Answer
    seconds: float


def open_store() -> Store:
    """The user's store. The file is not touched until it is used."""
    return Store(
        config.home().absolute() / "store" / "runs.db", config.load(StoreSettings, "store")
    )


class Store:
    """Every method blocks, is safe across threads and processes, and may raise `StoreError`.

    A store that is off records nothing. What it already holds can still be read and erased.
    """

    def __init__(self, path: Path, settings: StoreSettings) -> None:
        self.enabled = settings.enabled
        self._keep_days = settings.keep_days
        self._database = Database(path)
        self._keys = keys_in(os.environ)
        self.reviews = Reviews(self._database, lambda value: redacted(value, self._keys))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def hide(self, key: str) -> None:
        """Keep a key that is not in the environment out of every later run."""
        self._keys = keys_among(*self._keys, key)

    def record(self, entry: Entry, key: str = "") -> str | None:
        """Write a run, without its caller's key, and return its id. None if the store is off."""
        if not self.enabled:
            return None
        run = _stored_form(entry, keys_among(*self._keys, key))
        with self._database.writing() as connection:
            _insert(connection, run)
            if self._keep_days:
                _delete_before(connection, time.time() - self._keep_days * SECONDS_IN_A_DAY)
        return run.id

    def get(self, run_id: str) -> StoredRun:
        """One run, by its id or by enough of the start of it."""
        row = self._row(run_id)
        if run := _whole(row):
            return run
        raise self._damaged([row["id"]])

    def find(self, query: Query, limit: int) -> list[Summary]:
        """The newest runs that match."""
        condition, parameters = query.sql()
        rows = self._select(
            f"SELECT *, (SELECT substr(prompt, 1, {_PROMPT_START}) FROM texts WHERE run = number)"
            f" AS prompt FROM runs WHERE {condition} ORDER BY number DESC LIMIT :limit",
            parameters | {"limit": limit},
        )
        try:
            return msgspec.convert(rows, list[Summary], strict=False)
        except msgspec.ValidationError:
            raise self._database.error(DAMAGED) from None

    def export(self, query: Query) -> Iterator[StoredRun]:
        """Every run that matches, oldest first. A slow consumer holds no lock.

        Damaged runs are reported at the end, so that they cost none of the others.
        """
        condition, parameters = query.sql()
        after, damaged = 0, []
        while rows := self._select(
            f"{_WHOLE_RUNS} WHERE {condition} AND number > :after ORDER BY number LIMIT {_BATCH}",
            parameters | {"after": after},
        ):
            for row in rows:
                if run := _whole(row):
                    yield run
                else:
                    damaged.append(row["id"])
            after = rows[-1]["number"]
        if damaged:
            raise self._damaged(damaged)

    def trends(self, since: datetime) -> Trends:
        """Totals for each day that has runs, in the time zone of `since`, and for each CWE."""
        offset = (since.utcoffset() or timedelta()).total_seconds()
        parameters: dict[str, object] = {"since": since.timestamp(), "offset": offset}
        days = self._select(
            "SELECT date(created + :offset, 'unixepoch') AS day, count(*) AS runs,"
            " sum(status = 'refused') AS refused, sum(status = 'not_checked') AS not_checked,"
            " sum(findings) AS findings, sum(mended) AS mended, sum(tokens) AS tokens"
            " FROM runs WHERE created >= :since GROUP BY day ORDER BY day",
            parameters,
        )
        weaknesses = self._select(
            "SELECT cwe, sum(w.findings) AS findings, sum(w.mended) AS mended"
            " FROM weaknesses AS w JOIN runs ON run = number WHERE created >= :since"
            " GROUP BY cwe ORDER BY sum(w.findings + w.mended) DESC, cwe",
            parameters,
        )
        return Trends(
            msgspec.convert(days, tuple[Day, ...]),
            msgspec.convert(weaknesses, tuple[Weakness, ...]),
        )

    def delete(self, run_ids: Sequence[str]) -> int:
        """Erase these runs, or none of them if one is unknown. Returns how many."""
        known = {(self._row(run_id)["id"],) for run_id in run_ids}
        with self._database.writing() as connection:
            connection.executemany("DELETE FROM runs WHERE id = ?", known)
        self._database.erase_copies()
        return len(known)

    def prune(self, before: datetime) -> int:
        """Erase the runs made before a time. Returns how many."""
        total = 0
        while self._database.exists():
            with self._database.writing() as connection:
                deleted = _delete_before(connection, before.timestamp())
            total += deleted
            if deleted < _BATCH:
                self._database.erase_copies()
                break
        return total

    def _select(self, sql: str, parameters: dict[str, object]) -> list[dict[str, Any]]:
        with self._database.reading() as connection:
            connection.row_factory = sqlite3.Row
            try:
                return [dict(row) for row in connection.execute(sql, parameters)]
            except (OverflowError, UnicodeEncodeError) as error:
                raise InputError(f"Cannot search the store for that: {error}.") from None

    def _row(self, run_id: str) -> dict[str, Any]:
        rows = self._select(
            f"{_WHOLE_RUNS} WHERE id BETWEEN :id AND :id || 'g' LIMIT 2", {"id": run_id}
        )
        if not (rows and run_id):
            raise InputError(f"There is no run {run_id!r}. It may have been deleted.")
        if len(rows) > 1:
            raise InputError(f"Several runs start with {run_id!r}: give more of the id.")
        return rows[0]

    def _damaged(self, run_ids: Sequence[str]) -> StoreError:
        return StoreError(
            f"{self._database.path} holds damaged runs. "
            f"To erase them, run `mendgate log delete {' '.join(run_ids)}`."
        )


def _whole(row: dict[str, Any]) -> StoredRun | None:
    """None if it is damaged."""
    try:
        answer = msgspec.json.decode(row["answer"])
        return msgspec.convert(row | {"answer": answer}, StoredRun, strict=False)
    except BAD_JSON:
        return None


def _stored_form(entry: Entry, keys: tuple[str, ...]) -> StoredRun:
    """A run as it would be kept: without keys, and without any of a refused draft."""
    answer = entry.answer
    if answer.status == "refused" or (answer.verdict and answer.verdict.verdict == "refuse"):
        answer = Answer(status="refused", reply="", verdict=answer.verdict, usage=answer.usage)
    kept = stored_answer(answer)
    fields = redacted(vars(entry) | {"answer": msgspec.to_builtins(kept)}, keys)
    identity = {"id": secrets.token_hex(8), "created": datetime.now(UTC)}
    return msgspec.convert(fields | identity, StoredRun)


def _insert(connection: sqlite3.Connection, run: StoredRun) -> None:
    answer, usage = run.answer, run.answer.usage
    row = {
        "id": run.id,
        "created": run.created.timestamp(),
        "source": run.source,
        "model": run.model,
        "status": answer.status,
        "seconds": run.seconds,
        "findings": len(answer.findings),
        "mended": len(answer.mended),
        "tests_passed": answer.tests.passed,
        "tests_total": answer.tests.total,
        "calls": usage.calls,
        "tokens": usage.prompt_tokens + usage.completion_tokens,
    }
    number = connection.execute(
        f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
    ).lastrowid
    connection.execute(
        "INSERT INTO texts VALUES (?, ?, ?)",
        (number, run.prompt, msgspec.json.encode(answer).decode()),
    )
    left = Counter(finding.cwe for finding in answer.findings)
    mended = Counter(finding.cwe for finding in answer.mended)
    connection.executemany(
        "INSERT INTO weaknesses VALUES (?, ?, ?, ?)",
        [(number, cwe, left[cwe], mended[cwe]) for cwe in left | mended],
    )


def _delete_before(connection: sqlite3.Connection, time: float) -> int:
    return connection.execute(
        "DELETE FROM runs WHERE number IN (SELECT number FROM runs WHERE created < ? LIMIT ?)",
        (time, _BATCH),
    ).rowcount
