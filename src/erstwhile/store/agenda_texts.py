"""The words of everything on the agenda, by which a question finds it."""

from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from

_AROUND = 400
"""A turn of up to so many characters says what its promise is about."""
_CITING = (
    "SELECT {kind}, i.id, i.scope, i.text, i.source, i.session, i.at, i.record,"
    f" CASE WHEN length(r.text) <= {_AROUND} THEN r.text END, r.speaker"
    " FROM {table} i LEFT JOIN records r ON r.n = i.record"
)
_KIND = "CASE WHEN i.record IS NULL THEN 'intention' WHEN requested = 1 THEN 'reminder' ELSE 'promise' END"
_SELECTS = (
    _CITING.format(kind=_KIND, table="intentions"),
    _CITING.format(kind="'priority'", table="priorities"),
    "SELECT 'work', id, scope, text, 'agent', session, at, NULL, NULL, NULL FROM work_items i",
)


class Entry(NamedTuple):
    """An item of any kind. One from a turn has that turn's number, its text if it is short, and its speaker."""

    kind: str
    id: str
    scope: str
    text: str
    source: str
    session: str | None
    at: int
    record: int | None
    turn: str | None
    speaker: str | None


def entries(store: Store, scope: str, until: int | None) -> list[Entry]:
    """All that a read in `scope` sees at `until`, open or closed."""
    condition, parameters = visible_from(scope, "i.scope")
    sql = " UNION ALL ".join(f"{select} WHERE {condition} AND i.at <= ?" for select in _SELECTS)
    return list(map(Entry._make, store.rows(sql, *[*parameters, 2**62 if until is None else until] * len(_SELECTS))))
