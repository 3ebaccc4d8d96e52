"""The store's clock: the system's, except that it never goes back behind a change that was committed."""

from erstwhile.store.protocol import Statements
from erstwhile.types import present


class Clock:
    """While the system's clock is behind the last change, this one advances a microsecond at a time."""

    def __init__(self, store: Statements) -> None:
        self._store = store
        self._floor = self._resets = 0

    def now(self) -> int:
        """An instant after every change that any process has committed."""
        last, resets = self._read()
        self._floor = last if resets > self._resets else max(self._floor, last)
        self._resets = max(self._resets, resets)
        return self.next()

    def next(self) -> int:
        """`now`, without asking the store again."""
        instant = present()
        if instant <= self._floor:
            instant = self._floor = self._floor + 1
        return instant

    def last_change(self) -> int:
        """When the last change was committed."""
        return self._read()[0]

    def stamp(self) -> None:
        """Just before a commit: if the transaction has added to the journal, note its time."""
        for n, at in self._store.rows("SELECT n, at FROM journal ORDER BY n DESC LIMIT 1"):
            if at is None:
                self._store.run("UPDATE journal SET at = ? WHERE n = ?", instant := self.now(), n)
                self.reach(instant)

    def reach(self, instant: int) -> None:
        """Never again give a time up to this one."""
        self._store.run("UPDATE counters SET value = ? WHERE name = 'clock' AND value < ?", instant, instant)

    def reset(self) -> None:
        """Inside a write: follow the system's clock again, after changes were made under one that was far ahead."""
        self._store.run("UPDATE counters SET value = ? WHERE name = 'clock'", instant := present())
        self._store.run("UPDATE counters SET value = value + 1 WHERE name = 'clock_resets'")
        self._store.run("DELETE FROM hook_events WHERE at > ?", instant)

    def _read(self) -> tuple[int, int]:
        found = dict(self._store.rows("SELECT name, value FROM counters WHERE name IN ('clock', 'clock_resets')"))
        return found.get("clock", 0), found.get("clock_resets", 0)
