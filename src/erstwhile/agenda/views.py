"""Intentions as callers see them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from erstwhile.agenda import queue
from erstwhile.agenda.schedule import Schedule, Status
from erstwhile.index.engine import Engine
from erstwhile.store import promises, records, scopes
from erstwhile.store.promises import Evidence
from erstwhile.types import DAY, Source, from_micros, optional_instant

LONG_OVERDUE = 7 * DAY


@dataclass(frozen=True, kw_only=True)
class Intention:
    """Something to do, and how it stood when it was read."""

    id: str
    text: str
    status: Status
    trigger: str
    """`time`, `event`, `state`, `after` or `manual`. Several are joined with `+`, and all must be met."""
    due_at: datetime | None
    """When it came due or will, if that is known. In the result of `tick`, the time of that fire."""
    repeat: str | None
    on_event: str | None
    when: dict[str, Any] | None
    after: tuple[str, ...]
    record: str | None
    """The id of the message that it was promised or asked for in."""
    source: Source
    session: str | None
    scope: str | None
    created_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    """The id of the turn that kept or withdrew it, if one did and has not been forgotten."""
    evidence: str | None
    """That turn's words."""
    zombie: str | None
    """Why it seems to have been abandoned, if it does."""


def described(engine: Engine, schedules: Sequence[Schedule], now: int | None, *, deep: bool = True) -> list[Intention]:
    """One intention for each schedule, in the same order. Call it inside the transaction that loaded them.

    Unless `deep`, only direct prerequisites are looked at for `zombie`, so the cost is the same however long the chain.
    """
    cited = [one.row.record for one in schedules if one.row.record is not None]
    ids = records.ids_of(engine.store, cited) if cited else {}
    stuck = _stuck(engine, schedules, now, deep)
    closed = {one.row.id: one.ending.at for one in schedules if one.ending and one.row.record is not None}
    shown = promises.evidence(engine.store, list(closed), now) if closed else {}
    evidence = {id: shown.get((id, at)) for id, at in closed.items()}
    views = [
        _intention(one, ids.get(one.row.record or 0), stuck.get(one.row.id), evidence.get(one.row.id))
        for one in schedules
    ]
    # What a shared intention waits for may be a sibling's, whose id a bound caller must not learn.
    return [
        replace(view, after=(), zombie=view.zombie and "overdue, or waits for something that has ended")
        if view.after and not scopes.contains(engine.bound, view.scope or "")
        else view
        for view in views
    ]


def urgency(intention: Intention) -> tuple[object, ...]:
    """Sorts what is due first, longest due at the top, then what has a time, then the rest as they were added."""
    moment = intention.due_at
    return intention.status != Status.DUE, moment is None, moment or intention.created_at, intention.created_at


def _intention(schedule: Schedule, record: str | None, stuck: str | None, evidence: Evidence | None) -> Intention:
    row, slot, needs = schedule.row, schedule.slot(), schedule.needs
    status, due_at = schedule.status(slot), schedule.instant(slot)
    late = schedule.clock - due_at if status == Status.DUE and due_at is not None else 0
    triggers = {"time": row.due, "event": row.event, "state": row.fact_key, "after": needs or None}
    when = row.fact_value and {"key": row.fact_key, "op": row.fact_op, "value": json.loads(row.fact_value)}
    return Intention(
        id=row.id,
        text=row.text,
        status=status,
        trigger="+".join(name for name, value in triggers.items() if value is not None) or "manual",
        due_at=optional_instant(due_at),
        repeat=row.rule,
        on_event=row.event,
        when=when or None,
        after=tuple(needs),
        record=record,
        source=Source(row.source),
        session=row.session,
        scope=row.scope or None,
        created_at=from_micros(row.at),
        closed_at=optional_instant(schedule.closed_at),
        closed_by=evidence.record if evidence else None,
        evidence=evidence.text if evidence else None,
        zombie=f"overdue by {late // DAY} days" if late >= LONG_OVERDUE else stuck,
    )


def _blockers(schedule: Schedule) -> list[str]:
    return [] if schedule.closed_at is not None or schedule.gate is not None else schedule.unfinished


def _stuck(engine: Engine, schedules: Sequence[Schedule], now: int | None, deep: bool) -> dict[str, str]:
    """Why each intention that waits, however indirectly, for one that can never finish is stuck."""
    known = {one.row.id: one for one in schedules}
    waiters: dict[str, list[str]] = {}
    layer = list(schedules)
    while layer:
        wanted = []
        for one in layer:
            for id in _blockers(one):
                wanted += [] if id in known or id in waiters else [id]
                waiters.setdefault(id, []).append(one.row.id)
        layer = queue.load(engine, wanted, now) if wanted else []
        known.update((one.row.id, one) for one in layer)
        if not deep:
            break
    reasons: dict[str, str] = {}
    for id, direct in waiters.items():
        if id in known and known[id].closed_at is None:
            continue
        fate = "was forgotten" if id not in known else "was cancelled" if known[id].ending else "lapsed"
        reason, pending = f"waits for {id}, which {fate}", list(direct)
        while pending:
            if (waiter := pending.pop()) not in reasons:
                reasons[waiter] = reason
                pending += waiters.get(waiter, ())
    return reasons
