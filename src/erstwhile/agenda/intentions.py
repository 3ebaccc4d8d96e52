"""Things to do when a time, an event or a state comes, or when other things are done."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from erstwhile.agenda import conditions, firing, queue
from erstwhile.agenda.ids import new_id
from erstwhile.agenda.schedule import Schedule, Status
from erstwhile.agenda.views import Intention, described, urgency
from erstwhile.errors import InputError, NotFoundError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import MAX_LABEL, checked_text, choice, label, masked_text, whole_number
from erstwhile.language.instants import zoned_time
from erstwhile.store import intentions as stored
from erstwhile.store import promises, scopes
from erstwhile.store.intentions import ALWAYS, Change, Row
from erstwhile.types import Source, When, from_micros, present, to_micros

if TYPE_CHECKING:
    from erstwhile.language.dates import Due

MAX_TEXT = 100_000
MAX_PREREQUISITES = 1_000
_WORTH_SETTLING = 20


class Intentions:
    """`Memory.intentions`. With a `scope`, a call reaches only what a read in that scope sees.

    Changes are stamped by the store's clock, so that they stay in order. What is due goes by the system's.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store

    def add(
        self,
        text: str,
        *,
        due: When | timedelta | None = None,
        on_event: str | None = None,
        when: Mapping[str, Any] | None = None,
        after: str | Sequence[str] | None = None,
        scope: str | None = None,
        source: str = "agent",
        session: str | None = None,
        at: When | None = None,
    ) -> Intention:
        """Remember to do something. With several triggers all must be met; with none it waits for `trigger`.

        `due` is a time, or plain words such as "tomorrow at 9" or "every weekday at 8:30", counted from `at`.
        `when` is `{"key": ..., "op": ..., "value": ...}` over keyed facts. `after` lists intentions' ids.
        """
        engine, path = self._engine, self._engine.scope(scope)
        created = engine.now() if at is None else engine.instant("at", at)
        timed = None if due is None else self._read_due("due", due, present() if at is None else created)
        row = Row(
            *(new_id(), path, engine.masked_text("text", text, MAX_TEXT), choice("source", source, Source).value),
            *(label("session", session), None, created, int(at is not None)),
            to_micros(timed.at) if timed else None,
            timed.repeat if timed else None,
            getattr(engine.settings.zone, "key", None) if timed and timed.repeat else None,
            None if on_event is None else _event("on_event", on_event),
            *(() if when is None else conditions.checked(when, engine.masker)),
        )
        with self._store.writing():
            needs = self._prerequisites(after, path)
            queue.settle(engine)
            stored.insert(self._store, row)
            stored.append(self._store, [Change(row.id, stored.NEEDS, created, other=id) for id in needs])
            queue.refresh(engine, [row.id])
            return self._result(row.id)

    def signal(self, event: str, *, scope: str | None = None) -> list[Intention]:
        """Say that `event` happened, and return the intentions that were waiting for it. Case does not matter.

        A promise or a reminder from a message takes any of its event's words: "deploy" for "the deploy finishes".
        """
        name, path = _event("event", event), self._engine.scope(scope)
        if not self._listening(path, name):  # as is usual for the events that hooks raise
            return []
        with self._store.writing():
            ids, now = self._listening(path, name), self._store.clock.later()
            stored.append(self._store, [Change(id, stored.SIGNALLED, now) for id in ids])
            queue.refresh(self._engine, ids)
            return self._views(ids, None)

    def tick(self, now: When | None = None, *, scope: str | None = None) -> list[Intention]:
        """The fires that have come by `now`, in order. Each goes to one caller, once, whatever the process.

        A future `now` is a simulation, and uses up nothing that a tick at the present or a watcher would get.
        """
        path, until = self._engine.scope(scope), self._engine.optional_instant("now", now)
        if not firing.pending(self._engine, path, until):
            return []
        return [fire.intention for fire in firing.fire(self._engine, path, until)]

    def due(self, now: When | None = None, *, scope: str | None = None, limit: int | None = None) -> list[Intention]:
        """What has come due and was not completed, cancelled or snoozed, longest due first. It needs no `tick`."""
        path, until = self._engine.scope(scope), self._engine.optional_instant("now", now)
        with self._store.reading():
            ids = stored.awake(self._store, path, present() if until is None else until)
            unsettled = queue.unsettled(self._engine)
            found = self._views([*ids, *unsettled, *self._changed_after(path, until)], until, path)
        if len(unsettled) > _WORTH_SETTLING:
            # Spare the next read this work, if that can be done without waiting.
            with suppress(StoreError), self._store.writing(wait=0):
                queue.settle(self._engine)
        return [one for one in found if one.status == Status.DUE][: _limit(limit)]

    def open(self, now: When | None = None, *, scope: str | None = None, limit: int | None = None) -> list[Intention]:
        """Everything that is not completed, cancelled or lapsed, most urgent first."""
        path, until = self._engine.scope(scope), self._engine.optional_instant("now", now)
        with self._store.reading():
            ids = stored.open_ids(self._store, path, present() if until is None else until)
            found = self._views([*ids, *self._changed_after(path, until)], until)
        return [one for one in found if one.closed_at is None][: _limit(limit)]

    def zombies(self, now: When | None = None, *, scope: str | None = None) -> list[Intention]:
        """Open intentions that are a week overdue, or wait for something cancelled. `.zombie` says which."""
        return [one for one in self.open(now, scope=scope) if one.zombie]

    def all(self, *, scope: str | None = None) -> list[Intention]:
        """Every intention, closed ones included."""
        with self._store.reading():
            return self._views(stored.all_ids(self._store, self._engine.scope(scope)), None)

    def get(self, id: str, *, scope: str | None = None) -> Intention:
        """The intention with this id."""
        with self._store.reading():
            return described(self._engine, [self._require(id, self._engine.scope(scope))], None)[0]

    def fires(self, id: str, *, scope: str | None = None) -> list[datetime]:
        """The time of every fire that a tick or a watcher has taken for this intention, simulated ones aside."""
        with self._store.reading():
            row = self._require(id, self._engine.scope(scope)).row
            return [from_micros(at) for _, at in stored.fires(self._store, [row.id])]

    def complete(self, id: str, *, scope: str | None = None, final: bool = False) -> Intention:
        """Mark it done, which releases whatever waits for it. Doing so again changes nothing.

        For a recurring intention this deals with the occurrences so far, and later ones still come. If none is due
        it deals with the next, unless the last completion is nearer than that. `final=True` ends it.
        """
        with self._changing(id, scope, unless=(stored.COMPLETED,)) as schedule:
            through = max(schedule.slot() or ALWAYS, schedule.last_slot or ALWAYS, schedule.clock)
            if final or not schedule.row.rule:
                self._append(schedule, stored.COMPLETED)
            else:
                stored.simulate_done(self._store, id)
                if not schedule.just_completed():
                    ending = (stored.COMPLETED,) if schedule.following(through) is None else (stored.DONE, through)
                    self._append(schedule, *ending)
        return self._result(id)

    def cancel(self, id: str, *, scope: str | None = None) -> Intention:
        """End it. Whatever waits for it becomes a zombie. Doing so again changes nothing."""
        with self._changing(id, scope, unless=(stored.CANCELLED,)) as schedule:
            self._append(schedule, stored.CANCELLED)
        return self._result(id)

    def reopen(self, id: str, *, scope: str | None = None) -> Intention:
        """Open one that was completed or cancelled, or has lapsed. No turn written before this closes it again."""
        with self._changing(id, scope, unless=(stored.COMPLETED, stored.CANCELLED)) as schedule:
            if schedule.closed_at is not None:
                self._record(schedule, stored.REOPENED)
        return self._result(id)

    def snooze(self, id: str, until: When | timedelta, *, scope: str | None = None) -> Intention:
        """Put it off until a time, in plain words too, when it fires afresh. It cannot be brought forward."""
        timed = self._read_due("until", until, present())
        if timed.repeat:
            raise InputError("until", "is a repeat; give one time, such as 'in 2 hours' or 'tomorrow at 9'")
        with self._changing(id, scope) as schedule:
            wanted, own = to_micros(timed.at), schedule.unsnoozed_slot()
            if own is not None and wanted < own:
                time = zoned_time(from_micros(own), self._engine.settings.zone)
                raise InputError("until", f"is before {id} is due, at {time}; a snooze only puts it off")
            if wanted != schedule.slot():
                self._move(schedule, stored.SNOOZED, wanted)
        return self._result(id)

    def trigger(self, id: str, *, scope: str | None = None) -> Intention:
        """Make it due now, whatever it was waiting for."""
        with self._changing(id, scope) as schedule:
            if schedule.status(schedule.slot()) != Status.DUE:
                self._move(schedule, stored.TRIGGERED, schedule.clock if schedule.row.rule else ALWAYS)
        return self._result(id)

    def wait_for(self, id: str, after: str | Sequence[str], *, scope: str | None = None) -> Intention:
        """Make an intention that is not due yet wait for others as well. A cycle is refused."""
        with self._changing(id, scope) as schedule:
            if schedule.status(schedule.slot()) == Status.DUE or schedule.of(stored.TRIGGERED):
                raise InputError("id", f"{id} has already come due; cancel it and add another")
            needs = self._prerequisites(after, max(schedule.row.scope, self._engine.scope(scope), key=len))
            if self._makes_cycle(id, needs):
                raise InputError("after", f"{id} would then wait for itself, which is a cycle")
            stored.append(
                self._store,
                [Change(id, stored.NEEDS, self._store.clock.later(), other=other) for other in needs],
            )
        return self._result(id)

    @contextmanager
    def _changing(self, id: str, scope: str | None, unless: Sequence[str] = ()) -> Iterator[Schedule]:
        """A write to one intention, which must be open unless it was closed in a way that `unless` names."""
        with self._store.writing():
            schedule = self._require(id, self._engine.scope(scope))
            self._engine.require_own(schedule.row.scope, id)
            if schedule.ending and schedule.ending.kind not in unless:
                raise InputError("id", f"{id} was already {schedule.ending.kind}")
            queue.settle(self._engine)
            yield schedule
            queue.refresh(self._engine, [id, *stored.dependants(self._store, [id])])

    def _listening(self, scope: str, signal: str) -> list[str]:
        ids = stored.listening(self._store, scope, self._engine.bound, signal)
        if awaited := promises.awaited(self._store, scope, self._engine.bound, present()):
            from erstwhile.language.events import reports

            ids += [id for id, event in awaited if reports(signal, event)]
        return ids

    def _result(self, id: str) -> Intention:
        """What a write returns."""
        with self._store.reading():
            return described(self._engine, [self._require(id, self._engine.bound)], None, deep=False)[0]

    def _append(self, schedule: Schedule, kind: str, value: int = ALWAYS) -> None:
        if not schedule.ending:
            self._record(schedule, kind, value)

    def _record(self, schedule: Schedule, kind: str, value: int = ALWAYS) -> None:
        at = schedule.next_stamp(self._store.clock.later())
        stored.append(self._store, [Change(schedule.row.id, kind, at, value)])

    def _move(self, schedule: Schedule, kind: str, slot: int) -> None:
        """Slots only rise, so that a fire asked for again is never taken for one that was handed out."""
        self._append(schedule, kind, slot if schedule.last_slot is None else max(slot, schedule.last_slot + 1))
        stored.clear_simulated(self._store, schedule.row.id)

    def _makes_cycle(self, id: str, needs: list[str]) -> bool:
        """Walk up from `needs` and down from `id` in step, so that adding to either end of a chain costs little."""
        above, below = set(needs), {id}
        up, down = needs, [id]
        while up and down and above.isdisjoint(down) and below.isdisjoint(up):
            up = [one for one in stored.prerequisites(self._store, up) if one not in above]
            down = [one for one in stored.dependants(self._store, down) if one not in below]
            above.update(up)
            below.update(down)
        return not above.isdisjoint(below)

    def _require(self, id: object, scope: str, field: str = "id") -> Schedule:
        found = queue.load(self._engine, [checked_text(field, id, MAX_LABEL)])
        if found and scopes.sees(scope, found[0].row.scope):
            return found[0]
        raise NotFoundError(field, f"there is no intention {id!r:.80}")

    def _prerequisites(self, after: object, scope: str) -> list[str]:
        listed = [] if after is None else after if isinstance(after, list | tuple | set | frozenset) else [after]
        if len(listed) > MAX_PREREQUISITES:
            raise InputError("after", f"{len(listed):,} ids is over the limit of {MAX_PREREQUISITES:,}")
        return list(dict.fromkeys(self._require(id, scope, "after").row.id for id in listed))

    def _changed_after(self, scope: str, until: int | None) -> list[str]:
        """The queue describes the present, so a replay must also look at whatever has changed since."""
        return [] if until is None else stored.changed_since(self._store, scope, until, born_by=until)

    def _views(self, ids: Sequence[str], until: int | None, scope: str = "") -> list[Intention]:
        schedules = queue.load(self._engine, ids, until) if ids else []
        seen = [one for one in schedules if scopes.sees(scope, one.row.scope)]
        return sorted(described(self._engine, seen, until), key=urgency)

    def _read_due(self, field: str, value: object, now: int) -> "Due":
        from erstwhile.language.dates import parse_due

        settings = self._engine.settings
        return parse_due(value, now=from_micros(now), zone=settings.zone, order=settings.date_order, field=field)


def _event(field: str, value: object) -> str:
    return masked_text(field, value, MAX_LABEL).strip().casefold()


def _limit(limit: int | None) -> int | None:
    return None if limit is None else whole_number("limit", limit, 0, 10**9)
