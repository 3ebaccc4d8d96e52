"""The spans of the operator's records that were read as rules."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import corrections, records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import visible_from


class Span(NamedTuple):
    """A row of `rules`."""

    record: int
    start: int
    stop: int


def every(store: Store, scope: str) -> list[Span]:
    """The rules of all times that a read in `scope` sees, the last written first."""
    condition, parameters = visible_from(scope)
    query = f"SELECT record, start, stop FROM rules WHERE {condition} ORDER BY record DESC, start"
    return list(map(Span._make, store.rows(query, *parameters)))


def checksum(store: Store, scope: str) -> tuple[int, int]:
    """How many those are, and a sum that changes with them."""
    condition, parameters = visible_from(scope)
    query = f"SELECT count(*), sum(record * (1 + start) + stop) FROM rules WHERE {condition}"
    count, total = store.rows(query, *parameters)[0]
    return count, int(total or 0)


def standing(store: Store, scope: str, now: int | None, among: list[int] | None = None) -> list[Span]:
    """The rules that a read in `scope` sees, and that nothing in force at `now` had taken back; newest first."""
    condition, parameters = visible_from(scope, "rules.scope")
    if among is not None:
        condition, parameters = f"{condition} AND record IN ?", [*parameters, among]
    # A cross join makes SQLite start from the rules, and not from every record of the scope.
    query = (
        "SELECT record, start, stop, ended_by, e.at FROM rules CROSS JOIN records r"
        f" LEFT JOIN records e ON e.n = ended_by WHERE r.n = record AND {condition} AND r.at <= ?"
        " ORDER BY r.at DESC, record DESC, start"
    )
    until = 2**62 if now is None else now
    found = store.rows(query, *parameters, until)
    ending = {by for *_, by, at in found if by and at <= until}
    if ending:
        ending -= {*records.retired(store, now, list(ending)), *corrections.wrong(store, list(ending))}
    return [Span(*span) for *span, by, _ in found if by not in ending]


def replace(store: Store, numbers: Sequence[int], spans: Sequence[Span]) -> None:
    """Inside a write: give some records these rules and no others, unless they have been forgotten meanwhile."""
    store.run("DELETE FROM rules WHERE record IN ?", list(numbers))
    alive = records.scopes_of(store, numbers)
    rows = [(*span, alive[span.record]) for span in spans if span.record in alive]
    store.run_many("INSERT INTO rules (record, start, stop, scope) VALUES (?, ?, ?, ?)", rows)


def end(store: Store, rule: Span, by: Row) -> None:
    """Inside a write: note the record that took a rule back, unless an earlier one is known to have."""
    earlier = "EXISTS (SELECT 1 FROM records WHERE n = ended_by AND at < ?)"
    if records.ids_of(store, [by.n]):
        query = f"UPDATE rules SET ended_by = ? WHERE record = ? AND start = ? AND NOT {earlier}"
        store.run(query, by.n, rule.record, rule.start, by.at)
