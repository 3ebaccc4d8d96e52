"""Gather the entries of a handover."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from erstwhile.agenda import items, queue
from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.items import UNFINISHED, Progress
from erstwhile.agenda.priorities import Priorities
from erstwhile.agenda.schedule import Status
from erstwhile.agenda.views import Intention
from erstwhile.agenda.work import FIELDS, Work, WorkState
from erstwhile.index.engine import Engine
from erstwhile.language.display import one_line
from erstwhile.language.instants import zoned_time
from erstwhile.store import intentions, priorities, records, work
from erstwhile.store.scopes import Condition
from erstwhile.types import DAY, Kind, Source, State, from_micros, optional_instant, present, to_micros
from erstwhile.versions.standing import standings

SECTIONS = ("Priorities", "Due now", "Working state", "Open work", "Stuck", "Waiting", "The last day")
_SESSIONS = 3
_SAME_SPELL = timedelta(days=3)
_LAST_WORDS = 5


@dataclass(frozen=True, kw_only=True)
class Item:
    """One line of a handover."""

    section: str
    kind: str
    """What `id` names: `priority`, `intention`, `state`, `work` or `record`."""
    id: str
    text: str
    note: str
    session: str | None
    """The session that it comes from."""
    scope: str | None
    inherited_by: tuple[str, ...] = ()

    @property
    def open(self) -> bool:
        """Whether there is anything left to do about it."""
        return self.section != SECTIONS[-1]


def gather(engine: Engine, session: str | None, scope: str, until: int | None) -> list[Item]:
    """Every entry, the most urgent first within each section. Call it inside a transaction."""
    now, clock = optional_instant(until), present() if until is None else until
    found = []
    for pinned in Priorities(engine).open(scope=scope, now=now):
        note = f"pinned {_ago(to_micros(pinned.pinned_at), clock)} by {pinned.source}; id {pinned.id}"
        found.append(_item("Priorities", "priority", pinned, pinned.text, note))
    for one in Intentions(engine).open(now, scope=scope):
        if now is None or one.created_at <= now or (one.due_at and one.due_at < one.created_at):
            section = "Due now" if one.status == Status.DUE else "Stuck" if one.zombie else "Waiting"
            note = f"{waits_for(engine, one, clock)}; from {one.source}; id {one.id}"
            found.append(_item(section, "intention", one, one.text, note))
    states = _states(engine, session, scope, now)
    return [*found, *_work(engine, states, scope, until, clock), *_last_day(engine, scope, until, clock)]


def age(moment: datetime, clock: int) -> str:
    """How long ago something was, or how far off it is: "3 hours ago", "in 2 days"."""
    seconds = (clock - to_micros(moment)) // 1_000_000
    for unit, size, least in (("day", 86_400, 2), ("hour", 3_600, 1), ("minute", 60, 1)):
        if abs(seconds) >= size * least:
            count = round(abs(seconds) / size)
            length = f"{count} {unit}{'s' * (count != 1)}"
            return f"{length} ago" if seconds > 0 else f"in {length}"
    return "just now" if seconds >= 0 else "in under a minute"


def waits_for(engine: Engine, intention: Intention, clock: int) -> str:
    """An intention's triggers in a few words."""
    parts = []
    if moment := intention.due_at:
        word = "snoozed until" if intention.status == Status.SNOOZED else "due"
        parts.append(f"{word} {zoned_time(moment, engine.settings.zone)}, {age(moment, clock)}")
    if intention.repeat:
        parts.append("repeats")
    if intention.on_event:
        parts.append(f"on {one_line(intention.on_event, 40)}")
    if when := intention.when:
        parts.append(one_line(f"when {when['key']} {when['op']} {when['value']}", 80))
    if intention.zombie:
        parts.append(f"zombie: {intention.zombie}")
    elif intention.after and intention.status != Status.DUE:
        parts.append("after " + ", ".join(intention.after[:2]) + " and more" * (len(intention.after) > 2))
    return "; ".join(parts) or "no trigger"


def _ago(stamp: int, clock: int) -> str:
    """The age of a change. One stamped by a store whose clock is ahead of the system's has still happened."""
    return age(from_micros(min(stamp, clock)), clock)


def _item(section: str, kind: str, origin: object, text: str, note: str) -> Item:
    id, session, scope = (getattr(origin, name) for name in ("id", "session", "scope"))
    return Item(section=section, kind=kind, id=id, text=text, note=note, session=session, scope=scope or None)


def _states(engine: Engine, session: str | None, scope: str, now: datetime | None) -> list[WorkState]:
    """The session's own state, the newest, and any others from the same few days."""
    own = Work(engine).latest(session=session, scope=scope, now=now, limit=1) if session else []
    latest = Work(engine).latest(scope=scope, now=now, limit=_SESSIONS)
    return own + [state for state in latest if state not in own and latest[0].saved_at - state.saved_at < _SAME_SPELL]


def _work(engine: Engine, states: list[WorkState], scope: str, until: int | None, clock: int) -> Iterator[Item]:
    horizon = work.FOREVER if until is None else until
    named = [id for state in states for id in items.listed(state.scope or "", vars(state))]
    statuses = {row.id: row.status for row in work.items(engine.store, scope, horizon, ids=named)}
    for state in states:
        note = f"session {one_line(state.session, 40)}, saved {_ago(to_micros(state.saved_at), clock)}"
        for field in ("goal", "in_progress", "plan", *FIELDS[3:]):
            if parts := _entries(state, field, statuses):
                text = f"{field.replace('_', ' ').capitalize()}: {'; '.join(parts)}"
                yield _item("Working state", "state", state, text, note)
                note = ""
    unfinished = work.items(engine.store, scope, horizon, statuses=[status.value for status in UNFINISHED])
    for row in sorted(unfinished, key=lambda row: (UNFINISHED.index(Progress(row.status)), -row.at)):
        if row.id not in statuses:
            yield _item("Open work", "work", row, row.text, f"{row.status}, {_ago(row.at, clock)}")


def _entries(state: WorkState, field: str, statuses: dict[str, str]) -> list[str]:
    """A field's entries with their present status, which a later session may have changed, finished ones last."""
    expected = {"plan": Progress.TODO, "in_progress": Progress.DOING}.get(field)
    found = []
    for text, _ in items.entries(getattr(state, field)):
        status = statuses.get(items.item_id(state.scope or "", text), expected) if expected else None
        found.append((status == Progress.DONE, text if status == expected else f"{text} ({status})"))
    return [text for _, text in sorted(found, key=lambda entry: entry[0])]


def _last_day(engine: Engine, scope: str, until: int | None, clock: int) -> Iterator[Item]:
    store, since, section = engine.store, clock - DAY, SECTIONS[-1]
    horizon = engine.store.clock.later() if until is None else until
    done: list[tuple[int, str, object, str]] = []
    for row in work.items(store, scope, horizon, statuses=[Progress.DONE.value], since=since):
        done.append((row.at, "work", row, f"Done: {row.text}"))
    for pinned in priorities.closed_between(store, scope, since, horizon):
        done.append((pinned.closed_at or 0, "priority", pinned, f"Closed a priority: {pinned.evidence}"))
    for schedule in queue.load(engine, intentions.changed_since(store, scope, since), until):
        dealt = [*schedule.of(intentions.DONE), *filter(None, [schedule.ending])]
        if times := [c.at for c in dealt if c.kind != intentions.CANCELLED and since < c.at <= horizon]:
            done.append((times[-1], "intention", schedule.row, f"Done: {schedule.row.text}"))
    for at, kind, origin, text in sorted(done, key=lambda entry: -entry[0]):
        yield _item(section, kind, origin, text, _ago(at, clock))
    for said in _last_words(engine, records.selection(scope, since=since, until=horizon), until):
        text = one_line(said.text, 200)
        yield _item(section, "record", said, text, f"said by {said.source}, {_ago(said.at, clock)}")


def _last_words(engine: Engine, selected: Condition, until: int | None) -> list[records.Row]:
    """The last things that the operator and the agent said, if they still stand."""
    rows = records.page(engine.store, selected, 40, backwards=True)
    rows = [row for row in rows if row.source in (Source.OPERATOR, Source.AGENT) and row.kind != Kind.DOC]
    # A promise or a priority has its own entry while it is open, and must not look open once it is not.
    cited = work.cited(engine.store, [row.n for row in rows])
    rows = [row for row in rows if row.n not in cited]
    standing = standings(engine, [row.n for row in rows], until) if rows else {}
    return [row for row in rows if row.n not in standing or standing[row.n].state == State.CURRENT][:_LAST_WORDS]
