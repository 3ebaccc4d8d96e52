"""Which records `update` has corrected, and the corrections that stand in their places."""

from collections.abc import Sequence

from erstwhile.store import links, passages, records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row

IS_ORIGINAL = "NOT EXISTS (SELECT 1 FROM corrections WHERE record = records.n)"
"""The condition for a record that is as its writer or its file gave it."""


def add(store: Store, wrong: Row, right: Row) -> None:
    """Inside a write: mark one record as corrected, and give its place to the other."""
    store.run("INSERT INTO corrected VALUES (?) ON CONFLICT DO NOTHING", wrong.n)
    store.run("INSERT INTO corrections VALUES (?, ?, ?)", right.n, right.at, _place(store, wrong.n))


def complete(store: Store) -> None:
    """Place the corrections that came from another store, by their links to what they correct."""
    query = (
        "SELECT min(l.earlier) FROM links l JOIN corrected w ON w.record = l.earlier JOIN records r ON r.n = l.earlier"
        f" WHERE l.later = ? AND l.kind = '{links.SUPERSEDES}' AND l.review IS NULL AND r.at = ?"
    )
    for number, at in store.rows("SELECT record, at FROM corrections WHERE place IS NULL ORDER BY record"):
        ((wrong,),) = store.rows(query, number, at)
        store.run("UPDATE corrections SET place = ? WHERE record = ?", _place(store, wrong or number), number)


def wrong(store: Store, numbers: Sequence[int]) -> dict[int, int]:
    """When each of those records that have been corrected was said."""
    query = "SELECT record, (SELECT at FROM records WHERE n = record) FROM corrected WHERE record IN ?"
    return dict(store.rows(query, list(numbers)))


def among(store: Store, numbers: Sequence[int]) -> set[int]:
    """Those of `numbers` that are corrections."""
    return {number for (number,) in store.rows("SELECT record FROM corrections WHERE record IN ?", list(numbers))}


def latest(store: Store, row: Row) -> Row:
    """The last correction of a record that has been corrected, else the record."""
    if not wrong(store, [row.n]):
        return row
    last = "n = (SELECT max(record) FROM corrections WHERE place = ? AND record > ?)"
    return next(iter(records.where(store, last, _place(store, row.n), row.n)), row)


def turns(store: Store, numbers: Sequence[int]) -> list[tuple[int | None, ...]]:
    """`passages.turns`, with each correction where the text that it corrects stood."""
    runs = passages.turns(store, numbers)
    near = list({number for run in runs for number in run if number})
    query = "SELECT record FROM corrected WHERE record IN ? UNION SELECT record FROM corrections WHERE record IN ?"
    moved = {number for (number,) in store.rows(query, near, near)} if near else set()
    return [run if moved.isdisjoint(run) else _run(store, run[2] or 0) for run in runs]


def _run(store: Store, number: int) -> tuple[int | None, ...]:
    near = [row.n for row in records.around(store, records.by_numbers(store, [number])[number], 2, 2)]
    return (None, None, *near, None, None)[near.index(number) :][:5]


def _place(store: Store, number: int) -> int:
    return records.places(store, [number]).get(number, number)
