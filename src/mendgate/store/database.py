"""The SQLite file: its privacy, its schema, its version, and what its failures mean."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from mendgate.errors import MendgateError

APPLICATION_ID = int.from_bytes(b"MEND")
PATIENCE = 2.0
"""The seconds that a write waits for others, in this process and outside it."""

# Append only: a store's version is the number of these that it has been through.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            created REAL NOT NULL,
            source TEXT NOT NULL,
            model TEXT NOT NULL,
            status TEXT NOT NULL,
            seconds REAL NOT NULL,
            findings INTEGER NOT NULL,
            mended INTEGER NOT NULL,
            tests_passed INTEGER NOT NULL,
            tests_total INTEGER NOT NULL,
            calls INTEGER NOT NULL,
            tokens INTEGER NOT NULL
        )""",
        "CREATE INDEX runs_by_time ON runs (created)",
        """CREATE TABLE texts (
            run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            prompt TEXT NOT NULL,
            answer TEXT NOT NULL
        )""",
        """CREATE TABLE weaknesses (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            cwe INTEGER NOT NULL,
            findings INTEGER NOT NULL,
            mended INTEGER NOT NULL,
            PRIMARY KEY (run, cwe)
        ) WITHOUT ROWID""",
    ),
    ("CREATE TABLE reviews (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT)",),
)

_LOCKED = "it is locked, or too busy. Close any program that holds it open."
_NO_ROOM = "Free some space, or run `mendgate log prune`."
DAMAGED = "it is damaged. It was left as it is: move it aside to start a new one."
_CAUSES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_PROTOCOL: _LOCKED,
    sqlite3.SQLITE_FULL: f"the disk is full. {_NO_ROOM}",
    sqlite3.SQLITE_IOERR: f"the disk is full, or failing. {_NO_ROOM}",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}

# Closing any descriptor of a file drops all of this process's locks on it, SQLite's included.
_creating = threading.Lock()


class StoreError(MendgateError):
    """The store could not be read or written. The same call may work later."""


class Database:
    """Writes share one connection. Each read has its own, and so never delays a write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()
        self._writer: sqlite3.Connection | None = None
        self._inode = 0

    def error(self, cause: str) -> StoreError:
        return StoreError(f"Cannot use the store {self.path}: {cause}")

    def exists(self) -> bool:
        with self._explained():
            return self.path.exists()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, which is on the disk when the block ends."""
        deadline = time.monotonic() + PATIENCE
        if not self._turn.acquire(timeout=PATIENCE):
            raise self.error(_LOCKED)
        try:
            with self._explained():
                connection = self._current_writer(deadline)
                with _transaction(connection, deadline):
                    # A newer release may have migrated the file since the last write.
                    self._version(connection)
                    yield connection
        except BaseException:
            self._disconnect()
            raise
        finally:
            self._turn.release()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A store that does not exist yet reads as an empty one, and is not created."""
        deadline = time.monotonic() + PATIENCE
        location = self.path if self.exists() else ":memory:"
        with self._explained(), closing(self._connect(location, deadline)) as connection:
            yield connection

    def erase_copies(self) -> None:
        """Rewrite the file and empty its log. `secure_delete` misses rows that were once moved."""
        with self.reading() as connection:
            try:
                # Emptying the log first makes room, on a disk that is nearly full.
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                connection.execute("VACUUM")
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                cause = "another program is reading it"
            except sqlite3.OperationalError as error:
                cause = str(error)
        raise StoreError(
            f"The runs are deleted, but copies remain in {self.path}: {cause}."
            " The next prune or delete erases them."
        )

    def close(self) -> None:
        with self._turn:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def _current_writer(self, deadline: float) -> sqlite3.Connection:
        with suppress(FileNotFoundError):
            # Rows written to a file that has been removed or replaced would be lost.
            if self._writer and self.path.stat().st_ino == self._inode:
                return self._writer
        self._disconnect()
        for folder in reversed(self.path.parents[:2]):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its sidecar files the permissions of this one.
        with _creating, suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        self._inode = self.path.stat().st_ino
        self._writer = self._connect(self.path, deadline)
        return self._writer

    def _connect(self, location: Path | str, deadline: float) -> sqlite3.Connection:
        with _creating:
            connection = sqlite3.connect(location, isolation_level=None, check_same_thread=False)
        # By default, one damaged byte fails the whole query, with the row's text as the message.
        connection.text_factory = lambda data: data.decode(errors="replace")
        try:
            _wait_until(connection, deadline)
            for setting in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
            if self._version(connection) < len(MIGRATIONS):
                self._migrate(connection, deadline)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version, owner, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if owner != APPLICATION_ID and (tables or version):
            raise self.error("it is another program's database. Move it aside.")
        if version > len(MIGRATIONS):
            raise self.error(
                f"it has version {version}, and this Mendgate reads up to {len(MIGRATIONS)}."
                " Upgrade Mendgate."
            )
        return int(version)

    def _migrate(self, connection: sqlite3.Connection, deadline: float) -> None:
        _use_write_ahead_log(connection, deadline)
        with _transaction(connection, deadline):
            for migration in MIGRATIONS[self._version(connection) :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self.error(_CAUSES.get(_code(error), f"{error}.")) from error
        except OSError as error:
            raise self.error(f"{error.strerror} ({error.filename}).") from error


@contextmanager
def _transaction(connection: sqlite3.Connection, deadline: float) -> Iterator[None]:
    _wait_until(connection, deadline)
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _use_write_ahead_log(connection: sqlite3.Connection, deadline: float) -> None:
    # When two processes make this switch at once, SQLite fails one of them without waiting.
    while True:
        try:
            _wait_until(connection, deadline)
            connection.execute("PRAGMA auto_vacuum = FULL")
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _wait_until(connection: sqlite3.Connection, deadline: float) -> None:
    connection.execute(f"PRAGMA busy_timeout = {(deadline - time.monotonic()) * 1000:.0f}")


def _code(error: sqlite3.Error) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
