"""Statements and transactions on one SQLite file, and the checks that come before touching it."""

import json
import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import apsw

from erstwhile.errors import StoreError
from erstwhile.store import journal, migrations
from erstwhile.store.clock import Clock
from erstwhile.store.sqlite import pool

APPLICATION_ID = int.from_bytes(b"erst")
WRITE_WAIT = 90.0
_BUSY = apsw.BusyError, apsw.LockedError, apsw.ProtocolError
_DAMAGED = "it is damaged; `erstwhile doctor --repair` salvages what it can"
_ADVICE = {
    apsw.BusyError: "another process has been writing to it for too long",
    apsw.FullError: "the disk is full; nothing of this write was kept",
    apsw.IOError: "the disk may be full or failing",
    apsw.ReadOnlyError: "it is read-only",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: "it is not an erstwhile store, and was left untouched",
}


class DamagedError(StoreError):
    """SQLite cannot make sense of the file, or of part of it."""


class _Transaction(threading.local):
    connection: apsw.Connection | None = None
    writes = False


class Database:
    """A thread holds a pooled connection for the length of a transaction, or else of one statement."""

    def __init__(self, location: str, *, migrate: bool = True) -> None:
        """Without `migrate`, a store of an older format is left as it is, and is good only for `copy_to`."""
        self.path = Path(location).expanduser().absolute()
        self.location = str(self.path)
        self.clock = Clock(self)
        self._open = _Transaction()
        self._closed = self._migrated = self._is_copy = False
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._create()
        try:
            if self._pending() and migrate:
                self._migrate()
            self._migrated = migrate
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of a query."""
        with self.connection() as connection:
            try:
                return connection.execute(_with_lists(sql), _bound(parameters)).fetchall()
            except UnicodeDecodeError:
                raise apsw.CorruptError("a stored text is not UTF-8") from None

    def run(self, sql: str, *parameters: object) -> int:
        """Run a change and count the rows that it touched."""
        with self.writing(), self.connection() as connection:
            connection.execute(_with_lists(sql), _bound(parameters)).fetchall()
            return connection.changes()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one change for each row of parameters."""
        with self.writing(), self.connection() as connection:
            connection.executemany(sql, map(tuple, rows)).fetchall()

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
        if self._is_copy:
            raise StoreError(f"{self.location}: it is read-only")
        with self.connection(fresh=True) as connection:
            _persist(connection, "BEGIN IMMEDIATE", WRITE_WAIT if wait is None else wait)
            self._pool.verify()
            with self._transaction(connection, writes=True):
                yield
                self._pool.verify()
                if self._migrated:
                    self.clock.stamp()
            self._pool.verify()

    def maintain(self, statement: str) -> None:
        """Run a statement that takes the write lock by itself and cannot be part of a transaction."""
        with self.connection(fresh=True) as connection:
            _persist(connection, statement, WRITE_WAIT)

    def copy_to(self, target: Path) -> None:
        """Copy the store into an empty file, as last committed. No writer waits."""
        with self.connection(fresh=True) as source:
            copy_pages(source, target)

    def faults(self, check: str) -> list[str]:
        """What `integrity_check` or `quick_check` finds, other than in the keyword index, which can be rebuilt."""
        lines = [line for (report,) in self.rows(f"PRAGMA {check}(20)") for line in report.splitlines()]
        return [line for line in lines if line != "ok" and not line.startswith("***") and "fts5" not in line.lower()]

    @property
    def in_write(self) -> bool:
        """Whether this thread can see changes that may yet be rolled back."""
        return self._open.writes

    @contextmanager
    def connection(self, *, fresh: bool = False) -> Iterator[apsw.Connection]:
        """This thread's transaction, or else a pooled connection. SQLite's errors leave it as `StoreError`."""
        held = None if fresh else self._open.connection
        if self._closed and not held:
            raise StoreError(f"{self.location} is closed")
        try:
            connection = held or self._pool.borrow()
            try:
                yield connection
            finally:
                if not held:
                    self._pool.give_back(connection)
        except apsw.Error as error:
            advice = _ADVICE.get(type(error))
            kind = DamagedError if isinstance(error, apsw.CorruptError | apsw.NotADBError) else StoreError
            raise kind(f"{self.location}: {error}" + (f": {advice}" if advice else "")) from error

    def close(self) -> None:
        """Give up this store's share in the connections."""
        self._closed = True
        self._cleanup.close()

    @contextmanager
    def _transaction(self, connection: apsw.Connection, *, writes: bool) -> Iterator[None]:
        outer = self._open.connection, self._open.writes
        self._open.connection, self._open.writes = connection, writes
        try:
            yield
            connection.execute("COMMIT")
        finally:
            self._open.connection, self._open.writes = outer

    def _join(self, path: Path) -> None:
        self._pool = pool.join(path)
        self._cleanup.callback(self._pool.leave)

    def _create(self) -> None:
        try:
            if self.path.is_dir():
                raise StoreError(f"{self.location} is a folder; name a file, such as {self.path / 'memory.db'}")
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    os.close(os.open(self.path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            self._join(self.path)
        except OSError as error:
            raise StoreError(f"cannot create {self.location}: {error.strerror}") from error

    def _pending(self) -> range:
        with self.reading():
            owner, found = (self.rows(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version"))
            used = owner or found or self.rows("SELECT 1 FROM sqlite_master LIMIT 1")
        # SQLite takes a file of a byte or so for an empty database.
        if (owner != APPLICATION_ID and used) or 0 < self.path.stat().st_size < 512:
            raise DamagedError(f"{self.location} is not an erstwhile store, and was left untouched")
        return migrations.pending(self.location, found)

    def _migrate(self) -> None:
        """Take every step in one transaction. A read-only store of an older format is read from a migrated copy."""
        steps = self._pending()
        copied = bool(steps) and 1 not in steps and not pool.is_writable(self.path.resolve())
        if copied:
            copy = Path(tempfile.mkdtemp(prefix="erstwhile-"), "memory.db")
            self._cleanup.callback(_remove, copy.parent, os.getpid())
            self.copy_to(copy)
            self._join(copy)
        elif 1 in steps:
            with suppress(OSError):  # an empty file of another owner, or a file system without modes
                self.path.chmod(0o600)
            with self.connection() as connection:
                connection.execute("PRAGMA page_size = 8192")
                _persist(connection, "PRAGMA journal_mode = WAL", WRITE_WAIT)
        if steps:
            with self.writing():
                if steps := self._pending():  # another process may have got there first
                    if faults := self.faults("quick_check"):  # writing to it could spoil what can be salvaged
                        raise DamagedError(f"{self.location}: {faults[0]}: {_DAMAGED}")
                    for statement in migrations.statements(steps, "sqlite"):
                        self.run(statement)
                    journal.install(self, "sqlite")
                    self.run(f"PRAGMA application_id = {APPLICATION_ID}")
                    self.run(f"PRAGMA user_version = {steps[-1]}")
        self._is_copy = copied


def copy_pages(source: apsw.Connection, target: Path) -> None:
    """Copy a database into an empty file, and check the copy."""
    with closing(apsw.Connection(str(target))) as copy:
        with copy.backup("main", source, "main") as backup:
            backup.step()
        if (report := copy.execute("PRAGMA quick_check(1)").fetchall()[0][0]) != "ok" and "fts5" not in str(report):
            raise apsw.CorruptError(" ".join(str(report).split()))


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves it to its parent
        shutil.rmtree(folder, ignore_errors=True)


def _persist(connection: apsw.Connection, statement: str, wait: float) -> None:
    """Run a statement that needs the write lock.

    SQLite's own wait backs off to 100 ms, which starves a writer beside a busy import, and cannot be interrupted.
    """
    deadline = time.monotonic() + wait
    connection.set_busy_timeout(0)
    try:
        while True:
            try:
                connection.execute(statement).fetchall()
                return
            except _BUSY:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(0.003)
    finally:
        connection.set_busy_timeout(pool.BUSY_MILLISECONDS)


@lru_cache(maxsize=512)
def _with_lists(sql: str) -> str:
    return sql.replace(" IN ?", " IN (SELECT value FROM json_each(?))")


def _bound(parameters: Sequence[Any]) -> list[Any]:
    return [json.dumps(value) if isinstance(value, list) else value for value in parameters]
