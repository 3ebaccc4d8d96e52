"""Connections and transactions on one SQLite file, and the checks that come before touching it."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from erstwhile.errors import StoreError
from erstwhile.store import migrations

APPLICATION_ID = int.from_bytes(b"erst")
WRITE_WAIT = 90.0
_OLDEST_SQLITE = (3, 35)
_BUSY = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL
_ADVICE = {
    sqlite3.SQLITE_BUSY: "another process has been writing to it for too long",
    sqlite3.SQLITE_FULL: "the disk is full; nothing of this write was kept",
    sqlite3.SQLITE_IOERR: "the disk may be full or failing",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_CORRUPT: "it is damaged; `erstwhile doctor --repair` salvages what it can",
    sqlite3.SQLITE_NOTADB: "it is not an erstwhile store, and was left untouched",
}


class _Frozen(sqlite3.Connection):
    """A connection that takes the file to be unchanging."""


class _Transaction(threading.local):
    connection: sqlite3.Connection | None = None
    writes = False


class Database:
    """A pool of connections. A thread holds one for the length of a transaction, or else of one statement."""

    def __init__(self, location: str) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(f"this Python has SQLite {sqlite3.sqlite_version}; erstwhile needs 3.35 or later")
        self.path = Path(location).expanduser().absolute()
        self.location = str(self.path)
        self._idle: list[sqlite3.Connection] = []
        self._open = _Transaction()
        self._closed = False
        self._process = os.getpid()
        self._create()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of a query."""
        with self.connection() as connection:
            return connection.execute(_with_lists(sql), _bound(parameters)).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        """Run a change and count the rows that it touched."""
        with self.writing(), self.connection() as connection:
            return connection.execute(_with_lists(sql), _bound(parameters)).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one change for each row of parameters."""
        with self.writing(), self.connection() as connection:
            connection.executemany(sql, rows)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let this thread see one snapshot."""
        if self._open.connection:
            yield
            return
        with self.connection() as connection:
            connection.execute("BEGIN")
            with self._transaction(connection, writes=False):
                yield

    @contextmanager
    def writing(self, wait: float | None = None) -> Iterator[None]:
        """Make this thread the only writer."""
        if self._open.writes:
            yield
            return
        with self.connection(fresh=True) as connection:
            _persist(connection, "BEGIN IMMEDIATE", WRITE_WAIT if wait is None else wait)
            with self._transaction(connection, writes=True):
                yield

    def maintain(self, statement: str) -> None:
        """Run a statement that takes the write lock by itself and cannot be part of a transaction."""
        with self.connection(fresh=True) as connection:
            _persist(connection, statement, WRITE_WAIT)

    @property
    def in_write(self) -> bool:
        """Whether this thread can see changes that may yet be rolled back."""
        return self._open.writes

    @contextmanager
    def connection(self, *, fresh: bool = False) -> Iterator[sqlite3.Connection]:
        """This thread's transaction, or else a pooled connection. SQLite's errors leave it as `StoreError`."""
        held = None if fresh else self._open.connection
        try:
            connection = held or self._borrow()
            try:
                yield connection
            finally:
                if not held:
                    self._give_back(connection)
        except sqlite3.Error as error:
            advice = _ADVICE.get(_code(error))
            raise StoreError(f"{self.location}: {error}" + (f": {advice}" if advice else "")) from error

    def close(self) -> None:
        """Close the idle connections; those in use close as they come back."""
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _transaction(self, connection: sqlite3.Connection, *, writes: bool) -> Iterator[None]:
        outer = self._open.connection, self._open.writes
        self._open.connection, self._open.writes = connection, writes
        try:
            yield
            connection.execute("COMMIT")
        finally:
            self._open.connection, self._open.writes = outer

    def _borrow(self) -> sqlite3.Connection:
        if self._closed:
            raise StoreError(f"{self.location} is closed")
        if self._process != os.getpid():
            # A connection must not cross a fork, not even to be closed: set the parent's aside.
            self._inherited, self._idle, self._process = self._idle, [], os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _give_back(self, connection: sqlite3.Connection) -> None:
        connection.rollback()
        if isinstance(connection, _Frozen):
            connection.close()  # it would never notice another user's writes
            return
        self._idle.append(connection)
        if self._closed:
            self.close()

    def _connect(self) -> sqlite3.Connection:
        # With no log there is no writer. A reader that cannot write must not start one: its side files, if it could
        # make them at all, would be left behind and lock the owner out.
        writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        frozen = not writable and not Path(f"{self.path.resolve()}-wal").exists()
        uri = self.path.as_uri() + ("?immutable=1" if frozen else "?mode=rw")
        connection = sqlite3.connect(
            uri,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
            timeout=10,
            factory=_Frozen if frozen else sqlite3.Connection,
        )
        try:
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "cache_size = -16000"):
                connection.execute(f"PRAGMA {pragma}")
            connection.execute("PRAGMA journal_size_limit = 16000000")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create(self) -> None:
        try:
            if self.path.is_dir():
                raise StoreError(f"{self.location} is a folder; name a file, such as {self.path / 'memory.db'}")
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise StoreError(f"cannot create {self.location}: {error.strerror}") from error

    def _pending(self) -> range:
        with self.reading():
            owner, found = (self.rows(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version"))
            used = owner or found or self.rows("SELECT 1 FROM sqlite_master LIMIT 1")
        # SQLite takes a file of a byte or so for an empty database.
        if (owner != APPLICATION_ID and used) or 0 < self.path.stat().st_size < 512:
            raise StoreError(f"{self.location} is not an erstwhile store, and was left untouched")
        return migrations.pending(self.location, found)

    def _migrate(self) -> None:
        steps = self._pending()
        if 1 in steps:
            with suppress(OSError):  # an empty file of another owner, or a file system without modes
                self.path.chmod(0o600)
            with self.connection() as connection:
                connection.execute("PRAGMA page_size = 8192")
                _persist(connection, "PRAGMA journal_mode = WAL", WRITE_WAIT)
        for number in steps:
            with self.writing():
                if number in self._pending():  # another process may have got there first
                    for statement in migrations.statements(number, "sqlite"):
                        self.run(statement)
                    self.run(f"PRAGMA application_id = {APPLICATION_ID}")
                    self.run(f"PRAGMA user_version = {number}")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _persist(connection: sqlite3.Connection, statement: str, wait: float) -> None:
    """Run a statement that needs the write lock.

    SQLite's own wait backs off to 100 ms, which starves a writer beside a busy import, and cannot be interrupted.
    """
    deadline = time.monotonic() + wait
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) not in _BUSY or time.monotonic() >= deadline:
                    raise
            time.sleep(0.003)
    finally:
        connection.execute("PRAGMA busy_timeout = 10000")


@lru_cache(maxsize=512)
def _with_lists(sql: str) -> str:
    return sql.replace(" IN ?", " IN (SELECT value FROM json_each(?))")


def _bound(parameters: Sequence[object]) -> list[object]:
    return [json.dumps(value) if isinstance(value, list) else value for value in parameters]
