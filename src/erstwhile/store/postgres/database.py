"""Connections and transactions on one PostgreSQL schema.

Settings and locks last for one transaction, so a pooler may run each on another server connection.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from erstwhile.errors import StoreError
from erstwhile.store.clock import Clock
from erstwhile.store.postgres import dialect
from erstwhile.store.postgres.address import Address
from erstwhile.store.records import key_of

WRITE_WAIT = 90.0
MOST_READERS = 8
_BUSY = "another process has been writing to it for too long"
_ADVICE = {
    "55P03": _BUSY,
    "53100": "the server's disk is full; nothing of this write was kept",
    "25006": "it is read-only",
    "54000": "a name is too long for PostgreSQL to index; see docs/postgres.md",
}
_SETTINGS = {
    # Every statement is written for an index. Left to guess, the planner scans tables that were small when last seen.
    "enable_seqscan": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "work_mem": "'32MB'",
    "hnsw.ef_search": "140",
    "hnsw.iterative_scan": "relaxed_order",
    # So that the server frees the write lock of a client whose machine has gone.
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
_SESSION = """
    SELECT pg_backend_pid(), current_setting('synchronous_commit'),
    coalesce((SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'), 'public')
"""


class Connection(psycopg.Connection[Any]):
    """`settings` opens each transaction. A `shared` connection goes through a pooler."""

    settings = ""
    shared = False


class _Transaction(threading.local):
    connection: Connection | None = None
    writes = False


class Database:
    """A pool of up to `MOST_READERS` connections and one more for writing, so that waiting writers block no read."""

    def __init__(self, url: str) -> None:
        self._address = Address(url)
        self.location = self._address.shown
        self.schema = self._address.schema
        self._lock = key_of(f"erstwhile {self.schema}")
        self.clock = Clock(self)
        self.migrated = self._closed = False
        self._idle: list[Connection] = []
        self._start_pool()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of a query."""
        changes = sql.lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE")
        with self._cursor(self.writing() if changes else self.reading()) as cursor:
            cursor.execute(dialect.statement(sql), dialect.values(parameters), binary=True)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def rows_once(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of a query in PostgreSQL's own SQL, which is planned for its values and not kept prepared."""
        with self._cursor(self.reading()) as cursor:
            return cursor.execute(sql, parameters, prepare=False, binary=True).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        """Run a change and count the rows that it touched."""
        with self._cursor(self.writing()) as cursor:
            return cursor.execute(dialect.statement(sql), dialect.values(parameters)).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one change for each row of parameters."""
        listed = list(rows)  # a generator may itself query the store
        if len(listed) == 1:
            self.run(sql, *listed[0])
        elif listed:
            with self._cursor(self.writing()) as cursor:
                cursor.executemany(dialect.statement(sql), listed)

    def copy_in(self, table: str, lines: Sequence[str]) -> None:
        """Insert rows that are written in the text format of COPY."""
        if lines:
            with self._cursor(self.writing()) as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                copy.write("\n".join(lines) + "\n")

    def vacuum(self, table: str, *, full: bool) -> None:
        """Free a table's dead rows, or rewrite it. Readers queue behind a rewrite's wait, so each wait is short."""
        name, deadline = f'"{self.schema}"."{table}"', time.monotonic() + WRITE_WAIT
        with self._errors(), self._connect() as connection:
            if not full:
                connection.execute(f"VACUUM {name}")
                return
            # Let another client's rewrite end: it may have begun too early to drop our rows.
            connection.execute(f"SELECT FROM {name} LIMIT 0")
            # VACUUM runs outside a transaction, where a pooler would give the time-out to other clients instead.
            if not connection.shared:
                connection.execute("SET lock_timeout = 200")
            file = f"SELECT pg_relation_filenode('{name}')"
            before = connection.execute(file).fetchone()
            while True:
                with suppress(psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
                    connection.execute(f"VACUUM (FULL, SKIP_LOCKED {connection.shared}) {name}")
                if connection.execute(file).fetchone() != before:
                    return
                if time.monotonic() > deadline:
                    raise StoreError(f"{self.location}: {table} is in use and keeps deleted text on disk; try again")
                time.sleep(0.1)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let this thread see one snapshot."""
        self._check()
        if self._open.connection:
            yield
            return
        with self._readers, self._transaction("REPEATABLE READ READ ONLY", writes=False):
            yield

    @contextmanager
    def writing(self, wait: float | None = None) -> Iterator[None]:
        """Make this thread the only writer. Each statement then sees all that earlier writers committed."""
        self._check()
        if self._open.writes:
            yield
            return
        patience = WRITE_WAIT if wait is None else max(wait, 0)
        deadline, turn = time.monotonic() + patience, self._writer
        if not turn.acquire(timeout=patience):
            raise StoreError(f"{self.location} is locked: {_BUSY}")
        try:
            milliseconds = max(1, int(1000 * (deadline - time.monotonic())))
            lock = (
                f"SET LOCAL lock_timeout = {milliseconds};"
                f" SELECT pg_advisory_xact_lock({self._lock}); SET LOCAL lock_timeout TO DEFAULT"
            )
            with self._transaction("READ COMMITTED", lock, writes=True):
                yield
        finally:
            turn.release()

    def close(self) -> None:
        """Close the idle connections; those in use close as they come back."""
        self._closed = True
        if self._process == os.getpid():
            self._drain()

    def _start_pool(self) -> None:
        self._process = os.getpid()
        self._open = _Transaction()
        self._readers = threading.Semaphore(MOST_READERS)
        self._writer = threading.Lock()

    def _check(self) -> None:
        if self._process != os.getpid():
            # Closing a connection after a fork would end it for the parent too: set them aside.
            self._inherited, self._idle = self._idle, []
            self._start_pool()
        if self._closed and not self._open.connection:
            raise StoreError(f"{self.location} is closed")

    @contextmanager
    def _cursor(self, transaction: AbstractContextManager[None]) -> Iterator[psycopg.Cursor[Any]]:
        with transaction, self._errors():
            assert self._open.connection
            yield self._open.connection.cursor()

    @contextmanager
    def _errors(self, consequence: str = "") -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            # The primary message only: the detail may quote stored text.
            cause = " ".join((error.diag.message_primary or str(error)).split())
            lost = isinstance(error, psycopg.OperationalError) and (error.sqlstate or "57")[:2] in ("57", "08")
            advice = consequence if lost else _ADVICE.get(error.sqlstate or "")
            raise StoreError(f"{self.location}: {cause}" + (f": {advice}" if advice else "")) from error

    @contextmanager
    def _transaction(self, isolation: str, lock: str = "", *, writes: bool) -> Iterator[None]:
        with self._errors():
            connection = self._begun(isolation, lock)
        outer = self._open.connection, self._open.writes
        self._open.connection, self._open.writes = connection, writes
        try:
            yield
            # COMMIT after a failed statement rolls back, and calls that a success.
            if writes and connection.pgconn.transaction_status == TransactionStatus.INERROR:
                raise StoreError(f"{self.location}: a statement failed, so nothing of this write was kept")
            if writes and self.migrated:
                self.clock.stamp()
            with self._errors("the write may or may not have been kept" if writes else ""):
                connection.commit()
        finally:
            self._open.connection, self._open.writes = outer
            self._give_back(connection)

    def _begun(self, isolation: str, lock: str) -> Connection:
        """A connection in a new transaction. An idle one may have been cut by a restart, which only using it shows."""
        while True:
            try:
                connection, pooled = self._idle.pop(), True
            except IndexError:
                connection, pooled = self._connect(), False
            try:
                connection.execute(f"BEGIN ISOLATION LEVEL {isolation}; {connection.settings}; {lock}", prepare=False)
                return connection
            except BaseException as error:
                stale = pooled and connection.broken and isinstance(error, psycopg.Error)
                self._give_back(connection)
                if not stale:
                    raise
                self._drain()

    def _give_back(self, connection: Connection) -> None:
        if connection.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                connection.rollback()
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            self._drain()

    def _drain(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _connect(self) -> Connection:
        parameters: dict[str, Any] = self._address.parameters
        connection = Connection.connect(
            autocommit=True,
            prepare_threshold=1,
            context=dialect.ADAPTERS,
            cursor_factory=psycopg.RawCursor,
            **parameters,
        )
        try:
            ((backend, commit, pgvector),) = connection.execute(_SESSION, prepare=False)
        except BaseException:
            connection.close()
            raise
        settings = _SETTINGS | {"search_path": f'"{self.schema}", {pgvector}'}
        if commit == "off":
            settings["synchronous_commit"] = "on"
        connection.settings = "; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())
        # A pooler greets its client with a process id of its own making. Prepared statements stay with the server's.
        connection.shared = backend != connection.info.backend_pid
        if connection.shared:
            connection.prepare_threshold = None
        return connection
