"""One process's connections to one SQLite file.

SQLite goes on writing to a file that has lost its name, and a forked child believes that it holds its parent's locks.
Both end in writes that commit and are then nowhere. SQLite shares a file's state among all the connections of a
process, so they are pooled by file here, and checked and dropped together.
"""

import os
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import apsw

from erstwhile.children import at_fork
from erstwhile.errors import StoreError

BUSY_MILLISECONDS = 10_000
_DRAIN_SECONDS = 10.0
"""How long to wait for other threads to end their transactions."""
_PRAGMAS = (
    *("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON"),
    *("cache_size = -16000", "journal_size_limit = 16000000"),
)

_Identity = tuple[int, int]


class _Immutable(apsw.Connection):
    """A connection that takes the file to be unchanging."""


class _Process:
    """The pools of this process, and the lock that guards them all."""

    def __init__(self) -> None:
        self.pools: dict[_Identity, Pool] = {}
        self.pid = os.getpid()
        self.changed = threading.Condition()
        self.forks = 0

    def before_fork(self) -> None:
        self.lock().acquire()
        self.forks += 1
        me = {threading.get_ident()}
        self.changed.wait_for(lambda: all(set(pool.lent) <= me for pool in self.all()), _DRAIN_SECONDS)

    def after_fork_in_parent(self) -> None:
        self.forks -= 1
        self.changed.notify_all()
        self.changed.release()

    def all(self) -> "list[Pool]":
        """A copy, since the garbage collector may close a store at any point."""
        return list(self.pools.values())

    def lock(self) -> threading.Condition:
        """The lock, once a forked child has let go of its parent's connections."""
        if self.pid != os.getpid():
            self.pid, self.changed, self.forks = os.getpid(), threading.Condition(), 0
            for pool in self.all():
                pool.disown()
        return self.changed

    def admits(self, thread: int) -> bool:
        """No thread starts a transaction during a fork, but one that is in a transaction may go on."""
        return not self.forks or any(thread in pool.lent for pool in self.all())


_process = _Process()
at_fork(before=_process.before_fork, in_parent=_process.after_fork_in_parent, in_child=_process.lock)


def join(path: Path) -> "Pool":
    """The pool for the file that is at `path` now. Call its `leave` afterwards."""
    real = path.resolve()
    with _process.lock():
        for other in _process.all():
            if other.path == real:  # it may be of a file that was there before, and has left its log behind
                with suppress(StoreError):
                    other.verify()
        identity = _identity(real.stat())
        pool = _process.pools.get(identity)
        if pool is None or pool.path != real:
            pool = _process.pools[identity] = Pool(real, identity)
        pool.users += 1
        return pool


class Pool:
    """Lends connections, as long as the file and its write-ahead log are the ones that they have open."""

    def __init__(self, path: Path, identity: _Identity) -> None:
        self.path, self._log = path, Path(f"{path}-wal")
        self.users = 0
        self.lent: Counter[int] = Counter()
        """How many connections each thread holds."""
        self._identity = identity
        self._log_identity: _Identity | None = None
        self._modified = 0
        self._idle: list[apsw.Connection] = []
        self._connections: set[apsw.Connection] = set()
        self._failure: str | None = None

    def borrow(self) -> apsw.Connection:
        """A connection for this thread to use and give back."""
        me, changed = threading.get_ident(), _process.lock()
        with changed:
            changed.wait_for(lambda: _process.admits(me))
            if not self._is_in_place():
                if me in self.lent or not changed.wait_for(lambda: not self.lent, _DRAIN_SECONDS):
                    raise self._log_removed()
                self._is_in_place()
            self.lent[me] += 1
            if self._idle:
                return self._idle.pop()
        try:
            connection = self._connect()
        except BaseException:
            self._returned(None)
            raise
        self._connections.add(connection)
        return connection

    def give_back(self, connection: apsw.Connection) -> None:
        """Take a connection back, rolling back what it has left open."""
        if connection not in self._connections:  # it is the parent's
            return
        try:
            if connection.in_transaction:
                connection.execute("ROLLBACK")
        finally:
            self._returned(connection)

    def verify(self) -> None:
        """Raise unless what these connections commit can be found at the store's path."""
        with _process.lock():
            if not self._is_in_place():
                raise self._log_removed()

    def leave(self) -> None:
        """Undo a `join`. The last to leave closes the connections; those in use close as they come back."""
        with _process.lock():
            self.users -= 1
            self._close_if_unused()

    def disown(self) -> None:
        """In a forked child: drop the parent's connections without touching the file."""
        if self.lent:
            # Closing one would roll back the parent's transaction, so they are kept from the garbage collector.
            _inherited.extend(self._connections)
            self._connections, self._idle, self.lent = set(), [], Counter()
            self._failure = "was in use by a transaction when this process was forked; start workers with spawn"
        self._close_idle(checkpoint=False)

    def _returned(self, connection: apsw.Connection | None) -> None:
        with _process.lock():
            self.lent -= Counter([threading.get_ident()])
            if isinstance(connection, _Immutable):
                self._connections.remove(connection)
                connection.close()  # it would never notice another user's writes
            elif connection:
                self._idle.append(connection)
                self._log_identity = self._log_identity or _identity_at(self._log)
            self._close_if_unused()
            _process.changed.notify_all()

    def _close_if_unused(self) -> None:
        if self.users or self.lent:
            return
        with suppress(StoreError):
            self._is_in_place()
        self._close_idle(checkpoint=not self._failure)
        if _process.pools.get(self._identity) is self and not _inherited:
            del _process.pools[self._identity]

    def _is_in_place(self) -> bool:
        """False if the log has been removed, after which new connections will do. Raises if the file has."""
        file, log = _status(self.path), _status(self._log)
        same_log = log is not None and _identity(log) == self._log_identity
        if not self._failure and (file is None or _identity(file) != self._identity):
            self._failure = f"was {'replaced' if file else 'deleted or moved'} while it was open; open it again"
            # Left as it is, the log would be missing from the old file, and be replayed over the new one.
            if log and same_log and (file is None or log.st_mtime_ns <= file.st_ctime_ns):
                self._empty_log()
        if self._failure or file is None:
            raise StoreError(f"{self.path} {self._failure}")
        if same_log or self._log_identity is None:
            self._modified = file.st_mtime_ns
            return True
        if not self.lent:
            if log is None and file.st_mtime_ns == self._modified:  # nobody else has been here since
                self._empty_log()
            self._close_idle(checkpoint=False)
        return False

    def _log_removed(self) -> StoreError:
        return StoreError(f"{self._log} was removed while it was in use, so a write may not have been kept; try again")

    def _empty_log(self) -> None:
        with suppress(apsw.Error):
            for connection in self._idle[:1]:
                connection.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def _close_idle(self, *, checkpoint: bool) -> None:
        """The last connection to close normally empties and deletes whichever log has the name."""
        while self._idle:
            self._connections.remove(connection := self._idle.pop())
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(not checkpoint))
            connection.close()
        self._log_identity = None

    def _connect(self) -> apsw.Connection:
        # With no log there is no writer. A reader that cannot write must not start one: its side files, if it could
        # make them at all, would be left behind and lock the owner out.
        immutable = not is_writable(self.path) and not self._log.exists()
        connection = (_Immutable if immutable else apsw.Connection)(
            self.path.as_uri() + "?immutable=1" * immutable,
            flags=apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE,
            statementcachesize=256,
        )
        try:
            connection.set_busy_timeout(BUSY_MILLISECONDS)
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}").fetchall()
        except BaseException:
            connection.close()
            raise
        return connection


_inherited: list[apsw.Connection] = []


def is_writable(path: Path) -> bool:
    """Whether this user may change a file and keep a log beside it."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _status(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116 (quicker, and this runs for each statement)
    except OSError:
        return None


def _identity(status: os.stat_result) -> _Identity:
    return status.st_dev, status.st_ino


def _identity_at(path: Path) -> _Identity | None:
    status = _status(path)
    return status and _identity(status)
