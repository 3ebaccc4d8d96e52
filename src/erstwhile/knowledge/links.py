"""Inspect, confirm and undo the links between records, and read a record's chain of versions."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from graphlib import CycleError, TopologicalSorter

from erstwhile.errors import InputError, NotFoundError
from erstwhile.index import cards, stated
from erstwhile.index.engine import Engine
from erstwhile.language.fields import checked_text, whole_number
from erstwhile.store import corrections, facts, links, passages, records
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.types import Record, When, from_micros
from erstwhile.versions import standing
from erstwhile.versions.facts import timeline

KINDS = (links.SUPERSEDES, links.DISPUTES, links.CAUSED_BY)
BASES = (links.STATED, links.NOTICED)
REVIEWS = (links.CONFIRMED, links.UNDONE)
MAX_PAGE = 1_000

Records = list[Record]


@dataclass(frozen=True, kw_only=True)
class Link:
    """`later` supersedes, disputes or was caused by `earlier`. `basis` says whether it was stated or noticed."""

    id: str
    kind: str
    basis: str
    later: Record
    earlier: Record
    effective: datetime
    confidence: float
    review: str | None
    """`confirmed`, `undone`, or None if nobody has looked."""
    ended: tuple[int, int] | None = None
    """The span of the earlier record's text that ended, or None if all of it did."""


class Links:
    """`Memory.links`. A link lies within one scope, and is seen by whoever sees its records."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def list(
        self,
        *,
        scope: str | None = None,
        kind: str | None = None,
        basis: str | None = None,
        review: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> "list[Link]":
        """A page of links, undone ones included, newest first."""
        for field, value, options in (("kind", kind, KINDS), ("basis", basis, BASES), ("review", review, REVIEWS)):
            if value is not None and value not in options:
                raise InputError(field, f"{value!r:.80} is not one of {', '.join(options)}")
        window = whole_number("limit", limit, 1, MAX_PAGE), whole_number("offset", offset, 0, 2**40)
        store = self._engine.store
        with store.reading():
            return _shown(
                self._engine,
                links.page(store, self._engine.scope(scope), *window, kind=kind, basis=basis, review=review),
            )

    def confirm(self, id: str, *, scope: str | None = None) -> Link:
        """Vouch for a link, or bring back one that was undone."""
        return self._review(id, scope, links.CONFIRMED)

    def undo(self, id: str, *, scope: str | None = None) -> Link:
        """Make a link count for nothing. Consolidation never makes it again."""
        return self._review(id, scope, links.UNDONE)

    def supersede(self, old: str, new: str, *, scope: str | None = None) -> Link:
        """State that one existing record replaces another. If `new` is from a weaker source it only disputes it."""
        engine, store, reader = self._engine, self._engine.store, self._engine.scope(scope)
        with store.writing():
            earlier, later = engine.require(old, reader, "old"), engine.require(new, reader, "new")
            engine.require_own(earlier.scope, old, "old")
            if earlier.scope != later.scope:
                raise InputError("new", f"{new} is in another scope ({later.scope or 'the root'}); links stay in one")
            stated.refuse_cycle(engine, later.n, (links.SUPERSEDES, earlier))
            first = passages.by_ids(store, [later.n << PASSAGE_BITS])
            link = stated.link_to(later, (links.SUPERSEDES, earlier), cards.since(first[0]) if first else later.at)
            links.replace(store, link)
            return _shown(engine, [link])[0]

    def versions(self, id: str, *, scope: str | None = None, now: When | None = None) -> Records:
        """A record with all that it replaced and that replaced it, in world-time order."""
        engine, store, until = self._engine, self._engine.store, self._engine.optional_instant("now", now)
        with store.reading():
            row = engine.require(id, self._engine.scope(scope))
            if keyed := facts.keys_of(store, [row.n]).get(row.n):
                claims = [claim for claim in facts.in_scope(store, *keyed) if until is None or claim.at <= until]
                numbers = [span.claim.n for span in timeline(claims)]
            else:
                numbers = _chain(engine, row.n, until)
            rows = records.by_numbers(store, numbers)
            return standing.described(engine, [rows[number] for number in numbers], until)

    def _review(self, id: str, scope: str | None, review: str) -> Link:
        engine = self._engine
        with engine.store.writing():
            link = self._find(checked_text("id", id, 1_000), self._engine.scope(scope))
            engine.require_own(records.by_numbers(engine.store, [link.later])[link.later].scope, id)
            if review == links.UNDONE and corrections.wrong(engine.store, [link.earlier]):
                raise InputError("id", f"{id} is a correction; to take it back, update the record to its former text")
            revived = review == links.CONFIRMED and link.kind != links.DISPUTES
            if revived and stated.makes_cycle(engine, link.later, link.earlier, link.kind):
                raise InputError("id", f"confirming {id} would make a cycle")
            if link.review != review:
                link = link._replace(review=review, reviewed_at=engine.store.clock.later())
                links.replace(engine.store, link)
            return _shown(engine, [link])[0]

    def _find(self, id: str, scope: str) -> links.Link:
        *ends, initial = id.split("-")
        kind = next((kind for kind in KINDS if kind[0] == initial), None)
        if kind and len(ends) == 2 and all(map(str.strip, ends)):
            later, earlier = (self._engine.find(end, scope) for end in ends)
            if later and earlier and (link := links.get(self._engine.store, later.n, earlier.n, kind)):
                return link
            if later and earlier and kind == links.SUPERSEDES and later.scope == earlier.scope and later != earlier:
                # Recall notices some replacements without storing them. Reviewing one is what stores it.
                first = passages.by_ids(self._engine.store, [later.n << PASSAGE_BITS])
                since = cards.since(first[0]) if first else later.at
                return stated.link_to(later, (kind, earlier), since, links.NOTICED)
        raise NotFoundError("id", f"there is no link {id!r:.80}")


def _shown(engine: Engine, found: Sequence[links.Link]) -> list[Link]:
    rows = records.by_numbers(engine.store, [end for link in found for end in link[:2]])
    ends = dict(zip(rows, standing.described(engine, list(rows.values())), strict=True))
    return [
        Link(
            id=f"{ends[link.later].id}-{ends[link.earlier].id}-{link.kind[0]}",
            kind=link.kind,
            basis=link.basis,
            later=ends[link.later],
            earlier=ends[link.earlier],
            effective=from_micros(link.effective),
            confidence=link.confidence,
            review=link.review,
            ended=link.ended,
        )
        for link in found
    ]


def _chain(engine: Engine, start: int, now: int | None) -> list[int]:
    """The records that replacements join to `start`: each after what it replaced, and otherwise by time."""
    replaced: dict[int, set[int]] = {start: set()}
    frontier = [start]
    while frontier:
        step = [link for link in standing.counted(engine, frontier, now) if link.kind == links.SUPERSEDES]
        frontier = list({end for link in step for end in link[:2]}.difference(replaced))
        replaced |= {number: set() for number in frontier}
        for link in step:
            replaced[link.later].add(link.earlier)
    firsts = passages.by_ids(engine.store, [number << PASSAGE_BITS for number in replaced])
    since = {card.record: cards.since(card) for card in firsts}
    sorter = TopologicalSorter(replaced)
    try:
        sorter.prepare()
    except CycleError:  # two stores, each without a cycle, were merged
        return sorted(replaced, key=lambda number: (since.get(number, 0), number))
    ordered: list[int] = []
    ready: list[tuple[int, int]] = []
    while sorter.is_active():
        for number in sorter.get_ready():
            heapq.heappush(ready, (since.get(number, 0), number))
        ordered.append(heapq.heappop(ready)[1])
        sorter.done(ordered[-1])
    return ordered
