"""The records that a reader has yet to go through. Each scope has its bookmark, so no user waits for another's."""

from collections.abc import Iterator

from erstwhile.store import ledger, records, scopes
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row

STATED = (
    "(source = 'operator' AND kind = 'message'"
    " OR source IN ('operator', 'verified', 'agent', 'inferred') AND kind = 'note')"
)
"""The condition of the index `records_stated`: what a person said, and what was noted about them."""


def batches(store: Store, stage: str, scope: str, condition: str, size: int) -> Iterator[list[Row]]:
    """The waiting records that a read in `scope` sees and that meet `condition`, as written. A batch has one scope."""
    wanted, (visible, values) = f"{STATED} AND {condition} AND n > ?", scopes.visible_from(scope)
    everywhere = ledger.bookmark(store, stage)
    latest = store.rows(
        f"SELECT scope, max(n) FROM records WHERE {wanted} AND {visible} GROUP BY scope", everywhere, *values
    )
    names = [_name(stage, path) for path, _ in latest]
    marks = dict(store.rows("SELECT stage, reached FROM bookmarks WHERE stage IN ?", names))
    for name, (path, last) in zip(names, latest, strict=True):
        reached = max(marks.get(name, 0), everywhere)
        while reached < last and (
            rows := records.where(store, f"{wanted} AND scope = ? ORDER BY n LIMIT ?", reached, path, size)
        ):
            yield rows
            reached = rows[-1].n


def mark_read(store: Store, stage: str, last: Row) -> None:
    """Inside a write: move the bookmark of a record's scope on to it."""
    ledger.set_bookmark(store, _name(stage, last.scope), last.n)


def _name(stage: str, scope: str) -> str:
    return f"{stage} in {scopes.hashed(scope)}"
