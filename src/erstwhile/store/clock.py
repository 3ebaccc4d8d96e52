"""The store's clock: the system's, except that it never goes back behind a change that was committed."""

from erstwhile.store.protocol import Statements
from erstwhile.types import present

_LAST_CHANGE = "SELECT at FROM journal WHERE at IS NOT NULL ORDER BY n DESC LIMIT 1"


class Clock:
    """While the system's clock is behind the last change, this one advances a microsecond at a time."""

    def __init__(self, store: Statements) -> None:
        self._store = store
        self._floor = 0

    def now(self) -> int:
        """An instant after every change that any process has committed."""
        self._floor = max(self._floor, self.last_change())
        return self.next()

    def next(self) -> int:
        """`now`, without asking the store again."""
        instant = present()
        if instant <= self._floor:
            instant = self._floor = self._floor + 1
        return instant

    def last_change(self) -> int:
        """When the last change was committed."""
        return max((at for (at,) in self._store.rows(_LAST_CHANGE)), default=0)

    def stamp(self) -> None:
        """Just before a commit: give the journal's last entry its time, if it is this transaction's."""
        for n, at in self._store.rows("SELECT n, at FROM journal ORDER BY n DESC LIMIT 1"):
            if at is None:
                self._store.run("UPDATE journal SET at = ? WHERE n = ?", self.now(), n)

    def reset(self) -> None:
        """Follow the system's clock again, after changes were made under one that was far ahead."""
        self._floor, instant = 0, present()
        self._store.run("UPDATE journal SET at = ? WHERE at > ?", instant, instant)
