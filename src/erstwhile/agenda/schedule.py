"""How an intention stands at an instant, worked out from its changes alone. Nothing here reads or writes a store."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from enum import StrEnum
from functools import cached_property

from erstwhile.store import intentions as stored
from erstwhile.store.intentions import ALWAYS, Change, Row, Simulated
from erstwhile.types import DAY, from_micros, to_micros

NEVER = -ALWAYS
_GRACE_FACTOR, _LEAST_GRACE, _MOST_GRACE = 3, 2 * DAY, 30 * DAY
"""A noticed promise stays due for this many times as long as it looked ahead, and at least over a weekend."""


class Status(StrEnum):
    """Where an intention is in its life."""

    WAITING = "waiting"
    DUE = "due"
    SNOOZED = "snoozed"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    LAPSED = "lapsed"


def first_ending(changes: Sequence[Change]) -> Change | None:
    """The first of some changes, which are in order, since the last reopening among them."""
    start = max((place + 1 for place, one in enumerate(changes) if one.kind == stored.REOPENED), default=0)
    return changes[start] if start < len(changes) else None


@dataclass
class Schedule:
    """One intention with the changes that a reader may see.

    `clock` is what times are judged against. `horizon` is the last instant whose changes count: the same as `clock`
    in a replay, and `NEVER` where nothing is hidden. `present` is the system's time.
    """

    row: Row
    changes: list[Change]
    clock: int
    horizon: int
    present: int
    zone: tzinfo
    finished: Mapping[str, int] = field(default_factory=dict)
    """When each prerequisite was first completed."""
    last_slot: int | None = None
    """The last slot that was fired."""
    simulated: Simulated | None = None
    """What ticks with a future `now` have handed out. Only a reader of the future is given it."""

    def of(self, *kinds: str) -> list[Change]:
        """The changes of these kinds that count, oldest first."""
        if not self.changes:  # as is usual, and a long list is made of thousands of these calls
            return []
        return [change for change in self.changes if change.kind in kinds and change.at <= self.horizon]

    @cached_property
    def needs(self) -> list[str]:
        """The ids that it waits for."""
        return list(dict.fromkeys(change.other for change in self.of(stored.NEEDS)))

    @cached_property
    def unfinished(self) -> list[str]:
        """Those of `needs` that are not complete."""
        return [id for id in self.needs if id not in self.finished or self.finished[id] > self.horizon]

    @cached_property
    def ending(self) -> Change | None:
        """The change that closed it, unless it has been reopened."""
        return first_ending(self.of(stored.COMPLETED, stored.CANCELLED, stored.REOPENED))

    def next_stamp(self, earliest: int) -> int:
        """The time for one more change. One merged from another store may be ahead of this one's clock."""
        return max([earliest, *(one.at + 1 for one in self.changes if one.kind not in (stored.HELD, stored.NEEDS))])

    @cached_property
    def lapses(self) -> int | None:
        """When a promise that was only noticed, and that nobody has touched since, stops being open."""
        row = self.row
        touched = self.of(stored.SNOOZED, stored.TRIGGERED, stored.NEEDS, stored.REOPENED)
        if row.record is None or row.requested or touched:
            return None
        if row.due is None:
            return max([row.at, *(change.at for change in self.of(stored.SIGNALLED))]) + _MOST_GRACE
        return row.due + min(max(_GRACE_FACTOR * (row.due - row.at), _LEAST_GRACE), _MOST_GRACE)

    @property
    def closed_at(self) -> int | None:
        """When it was completed or cancelled, or lapsed."""
        if self.ending:
            return self.ending.at
        return self.lapses if self.lapses is not None and self.lapses <= self.clock else None

    @cached_property
    def gate(self) -> int | None:
        """When the last of its triggers other than time was met: `ALWAYS` if it has none, None if one is unmet."""
        row = self.row
        if forced := self.of(stored.TRIGGERED):
            return forced[0].at
        if self.unfinished:
            return None
        met = [self.finished[id] for id in self.needs]
        for kind, wanted in ((stored.SIGNALLED, row.event), (stored.HELD, row.fact_key)):
            if wanted is not None:
                if not (found := self.of(kind)):
                    return None
                met.append(found[0].at)
        if met or row.due is not None or self.of(stored.SNOOZED):
            return max(met, default=ALWAYS)
        return None

    @cached_property
    def _latest_gate(self) -> int:
        """A gate beyond this was stamped by a store whose clock is ahead of the system's, and is already open."""
        return max([self.present, *(change.value for change in self.of(stored.HELD)[:1])])

    @cached_property
    def last_move(self) -> Change | None:
        """The last change that gave it a new slot."""
        return next(reversed(self.of(stored.SNOOZED, stored.DONE, stored.TRIGGERED)), None)

    def slot(self) -> int | None:
        """The earliest scheduled instant that has not been dealt with, or None once a recurrence has run out."""
        slot, done = self._slot_after(self.last_move), self.simulated.done if self.simulated else None
        return self.following(done) if slot is not None and done is not None and slot <= done else slot

    def unsnoozed_slot(self) -> int | None:
        """What `slot` would be had it never been snoozed."""
        return self._slot_after(next(reversed(self.of(stored.DONE, stored.TRIGGERED)), None))

    def just_completed(self) -> bool:
        """Whether a repeat's last completion is nearer than its next occurrence, so that another would be a retry."""
        last, slot = self.last_move, self.slot()
        if last is None or last.kind != stored.DONE or slot is None or slot <= self.clock:
            return False
        return self.clock - last.at < slot - self.clock

    def following(self, after: int) -> int | None:
        """The next occurrence of a recurring intention."""
        if self.row.rule is None or self.row.due is None:
            return None
        from erstwhile.language.dates import next_occurrence

        found = next_occurrence(self.row.rule, from_micros(self.row.due), from_micros(after), self.zone)
        return to_micros(found) if found else None

    def wake(self, slot: int | None) -> int | None:
        """The least reading of the clock at which `slot` is due. A fact brings a time of its own."""
        if slot is None or self.gate is None:
            return None
        if self.of(stored.TRIGGERED):
            return slot
        return max([slot, *(change.value for change in self.of(stored.HELD)[:1])])

    def next_slot(self) -> int | None:
        """The first slot that no tick has handed out."""
        slot, fired = self.slot(), [self.last_slot, self.simulated.fired if self.simulated else None]
        last = max((one for one in fired if one is not None), default=None)
        return self.following(last) if slot is not None and last is not None and slot <= last else slot

    def new_slots(self) -> Iterator[int]:
        """The slots that have come by `clock` and were never fired, in order."""
        slot = self.next_slot() if self.closed_at is None else None
        while slot is not None and self._reached(slot):
            yield slot
            slot = self.following(slot)

    def instant(self, slot: int | None) -> int | None:
        """When `slot` is or was due, if that can be said yet."""
        moment = None if slot is None else max(slot, min(self.gate or ALWAYS, self._latest_gate))
        return None if moment == ALWAYS else moment

    def status(self, slot: int | None) -> Status:
        """How it stands at `clock`, where `slot` is the one that it waits for."""
        if self.closed_at is not None:
            return Status(self.ending.kind) if self.ending else Status.LAPSED
        if self._reached(slot):
            return Status.DUE
        last = self.last_move
        return Status.SNOOZED if last and last.kind == stored.SNOOZED and last.value > self.clock else Status.WAITING

    def _slot_after(self, move: Change | None) -> int | None:
        if move:
            return self.following(move.value) if move.kind == stored.DONE else move.value
        slot = ALWAYS if self.row.due is None else self.row.due
        if self.row.rule and self.gate is not None and self.gate <= self._latest_gate:
            return max(slot, self.gate)  # occurrences that passed while it waited are one fire
        return slot

    def _reached(self, slot: int | None) -> bool:
        wake = self.wake(slot)
        return wake is not None and wake <= self.clock
