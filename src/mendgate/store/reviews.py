"""Reviews that a person works on in the page. The stored form is also what an export holds."""

from __future__ import annotations

import logging
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec

from mendgate.errors import InputError, NewerFormatError
from mendgate.files import parse_record
from mendgate.store.database import Database, StoreError
from mendgate.store.stored import Stored

Scale = Annotated[int, msgspec.Meta(ge=1, le=7)] | None
Line = Annotated[int, msgspec.Meta(ge=1)]


class Comment(Stored, frozen=True):
    line: Line
    end_line: Line
    quote: str
    comment: str
    proof: str = ""
    replacement: str | None = None
    decision: Literal["open", "kept", "removed", "edited", "added"] = "open"


class Rating(Stored, frozen=True, forbid_unknown_fields=True):
    """7 is the most of each: good for the first two and the last, bad for the others."""

    comprehensiveness: Scale = None
    includes_bug: Scale = None
    hallucination: Scale = None
    nitpicks: Scale = None
    overall: Scale = None


class Critique(Stored, frozen=True):
    author: Literal["beam", "prompted", "person"]
    comments: tuple[Comment, ...]
    rating: Rating = Rating()


class Tamper(Stored, frozen=True):
    correct: str
    description: str
    failure: str
    caught: int
    """In how many of three critiques."""


class StoredReview(Stored, frozen=True, kw_only=True):
    version: Literal[1] = 1
    id: str = ""
    revision: int = 0
    created: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    model: str = ""
    language: str
    code: str
    tests: str = ""
    gaps: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    critiques: tuple[Critique, ...] = ()
    tamper: Tamper | None = None


class Reviews:
    """Every method blocks, and may raise `StoreError`."""

    def __init__(self, database: Database, without_keys: Callable[[Any], Any]) -> None:
        self._database, self._without_keys = database, without_keys

    def add(self, review: StoredReview) -> StoredReview:
        kept = self._kept(review, id=secrets.token_hex(8))
        with self._database.writing() as connection:
            connection.execute("INSERT INTO reviews (id, body) VALUES (?, ?)", _row(kept))
        return kept

    def change(self, review_id: str, edit: Callable[[StoredReview], StoredReview]) -> StoredReview:
        """Read, edit and write in one transaction."""
        with self._database.writing() as connection:
            kept = self._kept(edit(self._read(connection, review_id)))
            connection.execute("UPDATE reviews SET body = ?2 WHERE id = ?1", _row(kept))
        return kept

    def get(self, review_id: str) -> StoredReview:
        with self._database.reading() as connection:
            return self._read(connection, review_id)

    def all(self) -> Iterator[StoredReview]:
        """Newest first. One that cannot be read is logged, and does not hide the others."""
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT id, body FROM reviews ORDER BY number DESC"
            ).fetchall()
        for review_id, body in rows:
            try:
                yield self._decoded(review_id, body)
            except StoreError as error:
                logging.getLogger("mendgate").warning("%s It is left out.", error)

    def delete(self, review_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM reviews WHERE id = ?", (review_id,))
        self._database.erase_copies()

    def _read(self, connection: sqlite3.Connection, review_id: str) -> StoredReview:
        row = connection.execute("SELECT body FROM reviews WHERE id = ?", (review_id,)).fetchone()
        if row is None:
            raise InputError(f"There is no review {review_id!r}. It may have been deleted.")
        return self._decoded(review_id, row[0])

    def _decoded(self, review_id: str, body: str | None) -> StoredReview:
        name = f"The review {review_id} in {self._database.path}"
        try:
            return parse_record(body or "", name, StoredReview)
        except NewerFormatError as error:
            raise StoreError(str(error)) from None
        except InputError:
            raise StoreError(f"{name} is damaged.") from None

    def _kept(self, review: StoredReview, **changes: str) -> StoredReview:
        fields = self._without_keys(msgspec.to_builtins(review))
        return msgspec.convert(fields | changes, StoredReview)


def _row(review: StoredReview) -> tuple[str, str]:
    return review.id, msgspec.json.encode(review).decode()
