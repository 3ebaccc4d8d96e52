"""Links between records: replacement, dispute and cause."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import state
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
            state.mark_changed(store)


def touching(store: Store, numbers: Sequence[int], now: int | None = None) -> list[Link]:
    """The links that stood at `now` with either end among `numbers`."""
    query = " UNION ".join(f"SELECT {COLUMNS} FROM links WHERE {end} IN ? AND {_STANDS}" for end in Link._fields[:2])
    links = (Link(*row) for row in store.rows(query, list(numbers), list(numbers)))
    return [link for link in links if now is None or link.at <= now]


def reachable(store: Store, start: Sequence[int], kind: str, *, forwards: bool, now: int | None = None) -> list[Link]:
    """Every link of `kind` met by walking from `start` to later records, or to earlier ones, nearest first."""
    walked: list[Link] = []
    seen, frontier = set(start), set(start)
    while frontier:
        step = [
            link
            for link in touching(store, list(frontier), now)
            if link.kind == kind and (link.earlier if forwards else link.later) in frontier
        ]
        walked += step
        frontier = {link.later if forwards else link.earlier for link in step} - seen
        seen |= frontier
    return walked


def get(store: Store, later: int, earlier: int, kind: str) -> Link | None:
    """One link, even if it was undone."""
    query = f"SELECT {COLUMNS} FROM links WHERE later = ? AND earlier = ? AND kind = ?"
    return next(map(Link._make, store.rows(query, later, earlier, kind)), None)


def replace(store: Store, link: Link) -> None:
    """Save a link over any that joins the same records in the same way."""
    with store.writing():
        store.run("DELETE FROM links WHERE later = ? AND earlier = ? AND kind = ?", *link[:3])
        add(store, [link])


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
