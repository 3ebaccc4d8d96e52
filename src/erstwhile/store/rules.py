"""The spans of the operator's records that were read as rules."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import visible_from


class Span(NamedTuple):
    """A row of `rules`."""

    record: int
    start: int
    stop: int


def unread(store: Store, after: int, limit: int) -> list[Row]:
    """The next of the operator's own messages and notes, in the order written."""
    condition = "n > ? AND source = 'operator' AND kind IN ('message', 'note') ORDER BY n LIMIT ?"
    return records.where(store, condition, after, limit)


def standing(store: Store, scope: str, now: int | None) -> list[Span]:
    """The rules that a read in `scope` sees, and that nothing said by `now` had taken back; newest first."""
    condition, parameters = visible_from(scope, "r.scope")
    query = (
        "SELECT record, start, stop FROM rules JOIN records r ON r.n = record LEFT JOIN records e ON e.n = ended_by"
        f" WHERE {condition} AND r.at <= ? AND (e.at IS NULL OR e.at > ?) ORDER BY r.at DESC, record DESC, start"
    )
    until = 2**62 if now is None else now
    return list(map(Span._make, store.rows(query, *parameters, until, until)))


def replace(store: Store, record: int, spans: Sequence[tuple[int, int]]) -> None:
    """Inside a write: give a record these rules and no others, unless it has been forgotten meanwhile."""
    store.run("DELETE FROM rules WHERE record = ?", record)
    if spans and records.ids_of(store, [record]):
        store.run_many("INSERT INTO rules VALUES (?, ?, ?, NULL)", [(record, *span) for span in spans])


def end(store: Store, rule: Span, by: int) -> None:
    """Inside a write: note the record that took a rule back."""
    if records.ids_of(store, [by]):
        store.run("UPDATE rules SET ended_by = ? WHERE record = ? AND start = ?", by, rule.record, rule.start)
