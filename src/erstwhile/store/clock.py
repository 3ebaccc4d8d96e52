"""The store's clock: the system's, except that it does not go back behind a change that was committed."""

from typing import NamedTuple

from erstwhile.store.protocol import Statements
from erstwhile.types import DAY, present


class _Reading(NamedTuple):
    last: int
    """When the last change was committed."""
    before_leap: int
    """What `last` was before it last jumped by more than a day."""
    resets: int


_COUNTERS = ["clock", "clock_before_leap", "clock_resets"]


class Clock:
    """While the system's clock is behind the last change, this one advances a microsecond at a time."""

    def __init__(self, store: Statements) -> None:
        self._store = store
        self._floor = self._resets = 0
        self.was_ahead = False
        """Whether the last look found the last change to have been made under a clock that was far ahead."""

    def later(self) -> int:
        """An instant after every change that any process has committed, by which to order one more."""
        self._look()
        return self._after_floor()

    def now(self) -> int:
        """The present, for dating what is said and judging what has expired.

        It is `later`, unless the store's time had leapt ahead and the system's has come back from that leap. Then the
        leap was the mistake, and following it would misdate everything until the day came.
        """
        self._look()
        return self.next()

    def next(self) -> int:
        """`now`, without asking the store again."""
        return present() if self.was_ahead else self._after_floor()

    def last_change(self) -> int:
        """When the last change was committed."""
        return self._read().last

    def stamp(self) -> None:
        """Just before a commit: if the transaction has added to the journal, note its time."""
        for n, at in self._store.rows("SELECT n, at FROM journal ORDER BY n DESC LIMIT 1"):
            if at is None:
                last, instant = self._look().last, self._after_floor()
                self._store.run("UPDATE journal SET at = ? WHERE n = ?", instant, n)
                self._set(clock=instant, **({"clock_before_leap": last or instant} if instant > last + DAY else {}))

    def follow(self, other: "Clock") -> None:
        """Inside a write: take on the time of the store that this one is copied from, if that is later."""
        if (theirs := other._read()).last > self.last_change():
            self._set(clock=theirs.last, clock_before_leap=theirs.before_leap)

    def reset(self) -> None:
        """Inside a write: follow the system's clock again, whatever the dates of earlier changes."""
        instant = present()
        self._set(clock=instant, clock_before_leap=instant, clock_resets=self._read().resets + 1)
        self._store.run("DELETE FROM hook_events WHERE at > ?", instant)

    def _look(self) -> _Reading:
        reading = self._read()
        self._floor = reading.last if reading.resets > self._resets else max(self._floor, reading.last)
        self._resets = max(self._resets, reading.resets)
        self.was_ahead = reading.before_leap <= present() < reading.last - DAY
        return reading

    def _after_floor(self) -> int:
        instant = present()
        if instant <= self._floor:
            instant = self._floor = self._floor + 1
        return instant

    def _read(self) -> _Reading:
        found = dict(self._store.rows("SELECT name, value FROM counters WHERE name IN ?", _COUNTERS))
        return _Reading(*(found.get(name, 0) for name in _COUNTERS))

    def _set(self, **counters: int) -> None:
        for name, value in counters.items():
            self._store.run("UPDATE counters SET value = ? WHERE name = ?", value, name)
