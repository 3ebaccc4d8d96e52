"""A thread that rebuilds outdated derived data while the store goes on answering."""

import atexit
import threading

from erstwhile.children import at_fork
from erstwhile.errors import ErstwhileError
from erstwhile.index import rebuild
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import Engine, log

_START_SECONDS = 0.25
"""The call that the store was opened for goes first."""
_PAUSE_SECONDS = 0.01
"""Between batches, so that other writers get their turn."""
_STOP_SECONDS = 10.0
_REINDEXED_AT_ONCE, _ENCODED_AT_ONCE = 500, 32


class _Step:
    """Lets a fork wait for the batch in hand, which may be importing a module or loading a model."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self.lock, self._held = threading.Lock(), False

    def hold(self) -> None:
        self._held = self.lock.acquire(timeout=_STOP_SECONDS)

    def release(self) -> None:
        if self._held:
            self._held = False
            self.lock.release()


class Rebuilder:
    """Starts when the engine finds something outdated, and ends when the work does. Any open store takes it up."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stopping = threading.Event()
        self._step = _Step()
        self._thread: threading.Thread | None = None
        engine.rebuild_needed = self.start
        if rebuild.is_pending(engine):
            self.start()

    def start(self) -> None:
        """Start the thread, unless it is running."""
        if self._stopping.is_set() or (self._thread and self._thread.is_alive()):
            return
        if self._thread is None:
            at_fork(before=self._step.hold, in_parent=self._step.release, in_child=self._step.renew)
        thread = threading.Thread(target=self._run, name="erstwhile-rebuild", daemon=True)
        thread.start()
        self._thread = thread
        atexit.register(self.close)

    def close(self) -> None:
        """Stop after the batch in hand."""
        self._stopping.set()
        atexit.unregister(self.close)
        if self._thread:
            self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        engine, pause = self._engine, _START_SECONDS
        try:
            while not self._stopping.wait(pause):
                with self._step.lock:
                    done = rebuild.reindex(engine, most=_REINDEXED_AT_ONCE) or catch_up(engine, most=_ENCODED_AT_ONCE)
                if not done:
                    return
                log.info("rebuilt the index of %d records", done)
                pause = _PAUSE_SECONDS
        except ErstwhileError as error:  # a read-only store, or no encoder: `lag` and `doctor` show what is left
            log.info("the rebuild has stopped: %s", error)
