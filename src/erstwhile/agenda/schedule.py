"""How an intention stands at an instant, worked out from its changes alone. Nothing here reads or writes a store."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from enum import StrEnum
from functools import cached_property

from erstwhile.store import intentions as stored
from erstwhile.store.intentions import ALWAYS, Change, Row
from erstwhile.types import from_micros, to_micros

NEVER = -ALWAYS


class Status(StrEnum):
    """Where an intention is in its life."""

    WAITING = "waiting"
    DUE = "due"
    SNOOZED = "snoozed"
    COMPLETED = "completed"
    CANCELLED = "cancelled"


@dataclass
class Schedule:
    """One intention with the changes that a reader may see.

    `clock` is what times are judged against. `horizon` is the last instant whose changes count: the same as `clock`
    in a replay, and `NEVER` where nothing is hidden.
    """

    row: Row
    changes: list[Change]
    clock: int
    horizon: int
    zone: tzinfo
    finished: Mapping[str, int] = field(default_factory=dict)
    """When each prerequisite was first completed."""
    last_slot: int | None = None
    """The last slot that was fired."""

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
        """The change that closed it."""
        return next(iter(self.of(stored.COMPLETED, stored.CANCELLED)), None)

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

    def slot(self) -> int | None:
        """The earliest scheduled instant that has not been dealt with, or None once a recurrence has run out."""
        slot = ALWAYS if self.row.due is None else self.row.due
        if self.row.rule:
            slot = max(slot, self.gate or ALWAYS)  # occurrences that passed while it waited are one fire
        last = self.of(stored.SNOOZED, stored.DONE, stored.TRIGGERED)[-1:]
        if not last:
            return slot
        return self.following(last[0].value) if last[0].kind == stored.DONE else last[0].value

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

    def fired(self, slot: int | None) -> bool:
        """Whether a tick has already handed out `slot`."""
        return slot is not None and self.last_slot is not None and slot <= self.last_slot

    def next_slot(self) -> int | None:
        """The first slot that no tick has handed out."""
        slot = self.slot()
        return self.following(self.last_slot) if self.last_slot is not None and self.fired(slot) else slot

    def new_slots(self) -> Iterator[int]:
        """The slots that have come by `clock` and were never fired, in order."""
        slot = None if self.ending else self.next_slot()
        while slot is not None and self._reached(slot):
            yield slot
            slot = self.following(slot)

    def instant(self, slot: int | None) -> int | None:
        """When `slot` is or was due, if that can be said yet."""
        moment = None if slot is None else max(slot, self.gate or ALWAYS)
        return None if moment == ALWAYS else moment

    def status(self, slot: int | None, *, trust_fires: bool) -> Status:
        """`trust_fires` counts a fire that a tick with a later `now` has handed out."""
        if ending := self.ending:
            return Status(ending.kind)
        if self._reached(slot) or (trust_fires and self.fired(slot)):
            return Status.DUE
        last = self.of(stored.SNOOZED, stored.DONE, stored.TRIGGERED)[-1:]
        snoozed = last and last[0].kind == stored.SNOOZED and last[0].value > self.clock
        return Status.SNOOZED if snoozed else Status.WAITING

    def _reached(self, slot: int | None) -> bool:
        wake = self.wake(slot)
        return wake is not None and wake <= self.clock
