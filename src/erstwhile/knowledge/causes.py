"""Follow causal links: what led to an event, and what would not have happened without it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from erstwhile.errors import NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.store import links, records
from erstwhile.store.links import Link
from erstwhile.store.records import Row
from erstwhile.types import Record, When
from erstwhile.versions import standing


@dataclass(frozen=True)
class Tie:
    """A record `steps` links away from an event. `via` is the id of the record one step nearer."""

    record: Record
    via: str
    steps: int
    basis: str
    other_causes: tuple[str, ...] = ()
    """Ids of its direct causes that did not themselves depend on the event."""


@dataclass(frozen=True)
class Consequences:
    """What followed from an event, nearest first."""

    event: Record
    depended: list[Tie]
    """Every known cause of these goes back to the event."""
    survives: list[Tie]
    """These had another cause as well, so they might have happened anyway."""


def what_if(engine: Engine, id: str, *, scope: str | None = None, now: When | None = None) -> Consequences:
    """What followed from the event in a record, over any number of steps."""
    until = engine.optional_instant("now", now)
    with engine.store.reading():
        event = _event(engine, id, scope, until)
        reached = _walk(engine, event.n, until, forwards=True)
        causes = defaultdict(set)
        for link in _causal(engine, list(reached), until):
            causes[link.later].add(link.earlier)
        gone = {event.n}
        while falling := {number for number in reached if number not in gone and causes[number] <= gone}:
            gone |= falling
        ties = _ties(engine, reached, until, {number: causes[number] - gone for number in reached})
        depended = [tie for tie in ties if not tie.other_causes]
        survives = [tie for tie in ties if tie.other_causes]
        return Consequences(standing.described(engine, [event], until)[0], depended, survives)


def causes_of(engine: Engine, id: str, *, scope: str | None = None, now: When | None = None) -> list[Tie]:
    """What led to the event in a record, nearest first."""
    until = engine.optional_instant("now", now)
    with engine.store.reading():
        return _ties(engine, _walk(engine, _event(engine, id, scope, until).n, until, forwards=False), until, {})


def _event(engine: Engine, id: str, scope: str | None, now: int | None) -> Row:
    row = engine.require(id, engine.scope(scope))
    if now is not None and row.at > now:
        raise NotFoundError("id", f"{id} had not been said by then")
    return row


def _causal(engine: Engine, numbers: Sequence[int], now: int | None) -> list[Link]:
    found = [link for link in standing.counted(engine, numbers, now) if link.kind == links.CAUSED_BY]
    retired = records.retired(engine.store, now, [end for link in found for end in link[:2]])
    return [link for link in found if retired.isdisjoint(link[:2])]


def _walk(engine: Engine, start: int, now: int | None, *, forwards: bool) -> dict[int, tuple[int, int, str]]:
    """For each record reached: the one that it was reached from, in how many steps, and on what basis."""
    reached: dict[int, tuple[int, int, str]] = {}
    frontier, steps = {start}, 0
    while frontier:
        steps += 1
        found: dict[int, tuple[int, int, str]] = {}
        for link in sorted(_causal(engine, list(frontier), now), key=lambda link: (link.at, link[:2])):
            near, far = (link.earlier, link.later) if forwards else (link.later, link.earlier)
            if near in frontier and far != start and far not in reached:
                found.setdefault(far, (near, steps, link.basis))
        reached |= found
        frontier = set(found)
    return reached


def _ties(
    engine: Engine, reached: dict[int, tuple[int, int, str]], now: int | None, others: dict[int, set[int]]
) -> list[Tie]:
    rows = records.by_numbers(engine.store, list(reached))
    ids = records.ids_of(engine.store, list({near for near, _, _ in reached.values()}.union(*others.values())))
    described = standing.described(engine, [rows[number] for number in reached], now)
    return [
        Tie(record, ids[near], steps, basis, tuple(ids[other] for other in sorted(others.get(number, ()))))
        for record, (number, (near, steps, basis)) in zip(described, reached.items(), strict=True)
    ]
