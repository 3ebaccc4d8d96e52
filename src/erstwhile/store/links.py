"""Links between records: replacement, dispute and cause."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import runs, state
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from

SUPERSEDES, DISPUTES, CAUSED_BY = "supersedes", "disputes", "caused_by"
STATED, NOTICED = "stated", "noticed"
CONFIRMED, UNDONE = "confirmed", "undone"


class Link(NamedTuple):
    """`later` supersedes, disputes or was caused by `earlier`; both are record numbers in one scope."""

    later: int
    earlier: int
    kind: str
    basis: str
    at: int
    """When both records had been said: a read as of an earlier `now` does not see the link."""
    effective: int
    """When the change took effect in the world."""
    confidence: float = 1.0
    review: str | None = None
    reviewed_at: int | None = None
    ended_start: int | None = None
    ended_stop: int | None = None
    """The span of the earlier record's text that ended, or None for the whole record."""

    @property
    def ended(self) -> tuple[int, int] | None:
        """The span that ended, unless it was the whole record."""
        return None if self.ended_start is None else (self.ended_start, self.ended_stop or 0)

    @property
    def is_guess(self) -> bool:
        """Whether it was only noticed, with nobody having confirmed it."""
        return self.basis == NOTICED and self.review != CONFIRMED


COLUMNS = ", ".join(Link._fields)
_STANDS = f"(review IS NULL OR review <> '{UNDONE}')"


def add(store: Store, links: Sequence[Link]) -> None:
    """Save links. One that exists keeps its review, so an undone link stays undone."""
    if links:
        marks = ", ".join("?" * len(Link._fields))
        with store.writing():
            store.run_many(f"INSERT INTO links ({COLUMNS}) VALUES ({marks}) ON CONFLICT DO NOTHING", links)
            for link in links:
                if link.kind == SUPERSEDES:
                    _index(store, link.later, link.earlier)
            state.mark_changed(store)


def _index(store: Store, later: int, earlier: int) -> None:
    """Only a stated link with no rival at either end goes into a run."""
    query = f"SELECT {COLUMNS} FROM links WHERE {{}} = ? AND kind = '{SUPERSEDES}' AND {_STANDS} LIMIT 2"
    into, out_of = store.rows(query.format("later"), later), store.rows(query.format("earlier"), earlier)
    link = Link(*into[0]) if len(into) == 1 and into == out_of else None
    runs.update(store, later, earlier, (link.at, link.effective) if link and link.basis == STATED else None)


def touching(store: Store, numbers: Sequence[int], now: int | None = None) -> list[Link]:
    """The links that stood at `now` with either end among `numbers`."""
    query = " UNION ".join(f"SELECT {COLUMNS} FROM links WHERE {end} IN ? AND {_STANDS}" for end in Link._fields[:2])
    links = (Link(*row) for row in store.rows(query, list(numbers), list(numbers)))
    return [link for link in links if now is None or link.at <= now]


def leads_to(store: Store, start: int, goal: int, kind: str) -> bool:
    """Whether links of `kind` lead from the record `start` to the later record `goal`."""
    seen, frontier = {start}, {start}
    while frontier and goal not in seen:
        reached = set()
        steps = runs.touching(store, [*frontier, goal]) if kind == SUPERSEDES else []
        entered = [step for step in steps if step.earlier in frontier]
        for step in entered:
            if any(end.later == goal and end.run == step.run and end.place >= step.place for end in steps):
                return True
            reached.add(runs.last(store, step.run, 1)[0].later)
        query = f"SELECT later FROM links WHERE earlier IN ? AND kind = ? AND {_STANDS}"
        reached.update(n for (n,) in store.rows(query, list(frontier - {step.earlier for step in entered}), kind))
        frontier = reached - seen
        seen |= frontier
    return goal in seen


def get(store: Store, later: int, earlier: int, kind: str) -> Link | None:
    """One link, even if it was undone."""
    query = f"SELECT {COLUMNS} FROM links WHERE later = ? AND earlier = ? AND kind = ?"
    return next(map(Link._make, store.rows(query, later, earlier, kind)), None)


def replace(store: Store, link: Link) -> None:
    """Save a link over any that joins the same records in the same way."""
    with store.writing():
        store.run("DELETE FROM links WHERE later = ? AND earlier = ? AND kind = ?", *link[:3])
        add(store, [link])


def drop_guesses(store: Store, pairs: Sequence[tuple[int, ...]], keeping: Sequence[Link]) -> None:
    """Delete the unreviewed noticed changes between each two records, except those that `keeping` repeats."""
    kept, joined = {(link[:3], link.ended) for link in keeping}, set(map(frozenset, pairs))
    for link in touching(store, [pair[0] for pair in pairs]):
        if (
            link.is_guess
            and link.kind != CAUSED_BY
            and frozenset(link[:2]) in joined
            and (link[:3], link.ended) not in kept
        ):
            store.run("DELETE FROM links WHERE later = ? AND earlier = ? AND kind = ?", *link[:3])
            _index(store, link.later, link.earlier)
            state.mark_changed(store)


def page(store: Store, scope: str, limit: int, offset: int, **equal: str | None) -> list[Link]:
    """The links that a read in `scope` sees whose columns equal `equal`, newest first."""
    condition, parameters = visible_from(scope, "r.scope")
    for column, value in equal.items():
        if value is not None:
            condition, parameters = f"{condition} AND l.{column} = ?", [*parameters, value]
    query = (
        f"SELECT {', '.join('l.' + name for name in Link._fields)} FROM links l JOIN records r ON r.n = l.later"
        f" WHERE {condition} ORDER BY l.at DESC, l.later DESC, l.earlier DESC, l.kind LIMIT ? OFFSET ?"
    )
    return list(map(Link._make, store.rows(query, *parameters, limit, offset)))
