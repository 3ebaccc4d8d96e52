"""Writes that a read leaves behind. They wait in memory, and are made when the store is free or not at all."""

import atexit
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from erstwhile.children import at_fork
from erstwhile.errors import StoreError
from erstwhile.store.protocol import Store

MOST_QUEUED = 2_000
_PAUSES = (0.25, 0.25, 0.5, 1, 2, 4, 8, 15, 30)
"""Seconds before each attempt. After the last, as on a read-only store, the thread rests until there is more."""
_LAST_WAIT = 0.1

Entry = TypeVar("Entry")


class Outbox(Generic[Entry]):
    """A bounded queue, and a thread that lives only while there is something in it. The oldest entries give way."""

    def __init__(self, store: Store, write: Callable[[Sequence[Entry]], None]) -> None:
        self._store, self._write = store, write
        self._start_empty()
        _outboxes.add(self)

    def _start_empty(self) -> None:
        self._queue: deque[Entry] = deque(maxlen=MOST_QUEUED)
        self._changing, self._flushing = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._closed = threading.Event()

    def put(self, entry: Entry) -> None:
        """Queue an entry."""
        with self._changing:
            self._queue.append(entry)
            if not (self._closed.is_set() or (self._thread and self._thread.is_alive())):
                self._start()

    def waiting(self) -> list[Entry]:
        """What is not yet committed, oldest first."""
        with self._changing:
            return list(self._queue)

    def discard(self, unwanted: Callable[[Entry], bool]) -> None:
        """Take entries out of the queue."""
        with self._changing:
            self._queue = deque((entry for entry in self._queue if not unwanted(entry)), MOST_QUEUED)

    def flush(self, wait: float) -> bool:
        """Write the queue, waiting up to `wait` seconds for another writer, and say whether that worked."""
        if not self._queue:
            return True
        began = time.monotonic()
        if not self._flushing.acquire(timeout=wait + 1):
            return False
        try:
            if batch := self.waiting():
                with self._store.writing(max(began + wait - time.monotonic(), 0)):
                    self._write(batch)
                written = set(map(id, batch))
                self.discard(lambda entry: id(entry) in written)
        except StoreError:
            return False
        finally:
            self._flushing.release()
        return True

    def close(self) -> None:
        """Make one last, short attempt, and stop."""
        self._closed.set()
        atexit.unregister(self.close)
        self.flush(_LAST_WAIT)
        self.discard(lambda _: True)

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="erstwhile-outbox", daemon=True)
        try:
            self._thread.start()
        except RuntimeError:  # no thread to be had: `close` still writes the queue
            return
        atexit.register(self.close)

    def _run(self) -> None:
        failures = 0
        while not self._closed.wait(_PAUSES[failures]):
            failures = 0 if self.flush(0) else failures + 1
            with self._changing:
                if not self._queue or failures == len(_PAUSES):
                    atexit.unregister(self.close)
                    self._thread = None
                    return


_outboxes: "weakref.WeakSet[Outbox[Any]]" = weakref.WeakSet()


def _after_fork() -> None:
    """What was queued is the parent's to write, and its thread may have held the locks."""
    for outbox in _outboxes:
        outbox._start_empty()


at_fork(in_child=_after_fork)
