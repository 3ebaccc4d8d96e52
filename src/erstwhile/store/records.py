"""Records, the keys that they are known by, and their retirement."""

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from erstwhile.store import state
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import Condition, ancestors, holding_any, visible_from
from erstwhile.types import Kind, Record, Source, from_micros, optional_instant

PAGE = 500
UNCORRECTED = "NOT EXISTS (SELECT 1 FROM corrected WHERE record = records.n)"
"""The condition for the turns of a conversation as it now reads, without the texts that were wrong."""
_PLACE = "coalesce((SELECT place FROM corrections WHERE record = records.n), n)"
_MOST_APART = 8


class Row(NamedTuple):
    """A record as stored. `n` is its number within this store, and never leaves the library."""

    n: int
    id: str
    at: int
    speaker: str | None
    session: str | None
    source: str
    kind: str
    scope: str
    ref: str | None
    origin: str | None
    recorded_at: int
    expires_at: int | None
    meta: str | None
    text: str

    def fields(self) -> dict[str, Any]:
        """The arguments that make a `Record` of this row."""
        return {
            "id": self.id,
            "text": self.text,
            "at": from_micros(self.at),
            "speaker": self.speaker,
            "session": self.session,
            "source": Source(self.source),
            "kind": Kind(self.kind),
            "scope": self.scope or None,
            "ref": self.ref,
            "origin": self.origin,
            "recorded_at": from_micros(self.recorded_at),
            "expires_at": optional_instant(self.expires_at),
            "meta": json.loads(self.meta) if self.meta else {},
        }

    def record(self, **standing: Any) -> Record:
        """This row as callers see it."""
        return Record(**self.fields(), **standing)


COLUMNS = ", ".join(Row._fields)


def key_of(name: str) -> int:
    """The 64-bit hash under which an importer's key, or a record's id, is kept."""
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=8).digest(), signed=True)


def insert(store: Store, rows: Sequence[Row]) -> None:
    """Insert rows that `reserve_numbers` numbered."""
    store.run_many(f"INSERT INTO records ({COLUMNS}) VALUES ({', '.join('?' * len(Row._fields))})", rows)


def reserve_numbers(store: Store, count: int) -> range:
    """Numbers for new records. None is ever handed out twice."""
    last = state.advance(store, "records", count)
    return range(last - count + 1, last + 1)


def where(store: Store, condition: str, *parameters: object) -> list[Row]:
    """The rows that meet a condition, which may end with an order and a limit. For this package's modules."""
    return [Row(*row) for row in store.rows(f"SELECT {COLUMNS} FROM records WHERE {condition}", *parameters)]


def by_numbers(store: Store, numbers: Sequence[int]) -> dict[int, Row]:
    """Rows by their number."""
    return {row.n: row for row in where(store, "n IN ?", list(numbers))}


def rows_of(store: Store, numbers: Sequence[int]) -> Iterator[Row]:
    """Records by number, without holding them all."""
    for start in range(0, len(numbers), PAGE):
        yield from sorted(by_numbers(store, numbers[start : start + PAGE]).values())


def by_ids(store: Store, ids: Sequence[str]) -> dict[str, Row]:
    """Rows by their id."""
    return {row.id: row for row in where(store, "id IN ?", list(ids))}


def without_text(store: Store, ids: Sequence[str]) -> dict[str, Row]:
    """`by_ids`, with each text left empty."""
    query = f"SELECT {COLUMNS.removesuffix('text')}'' FROM records WHERE id IN ?"
    return {row[1]: Row(*row) for row in store.rows(query, list(ids))}


def openings(store: Store, numbers: Sequence[int], characters: int) -> dict[int, Row]:
    """`by_numbers`, with each text cut to its first characters."""
    return {row.n: row for row in openings_where(store, characters, "n IN ?", list(numbers))}


def openings_where(store: Store, characters: int, condition: str, *parameters: object) -> list[Row]:
    """`where`, with each text cut to its first characters."""
    query = f"SELECT {COLUMNS.removesuffix('text')}substr(text, 1, {characters:d}) FROM records WHERE {condition}"
    return [Row(*row) for row in store.rows(query, *parameters)]


def closing_words(store: Store, numbers: Sequence[int], characters: int) -> dict[int, str]:
    """The last characters of each record's text."""
    start = f"CASE WHEN length(text) > {characters:d} THEN length(text) - {characters - 1:d} ELSE 1 END"
    return dict(store.rows(f"SELECT n, substr(text, {start}) FROM records WHERE n IN ?", list(numbers)))


def by_ref(store: Store, ref: str, scope: str) -> Row | None:
    """The last version written in `scope` under a caller's own id. A correction counts in its original's place."""
    newest = f"ref = ? AND scope = ? ORDER BY {_PLACE} DESC, n DESC LIMIT 1"
    return next(iter(where(store, newest, ref, scope)), None)


def before_under_ref(store: Store, row: Row) -> list[int]:
    """The records that the same writer gave a record's `ref` before it, in its scope and session."""
    same = f"ref = ? AND scope = ? AND {_PLACE} < ?"
    place = places(store, [row.n]).get(row.n, row.n) if row.ref else 0
    found = openings_where(store, 0, same, row.ref, row.scope, place) if place else []
    return [one.n for one in found if (one.session, one.origin) == (row.session, row.origin)]


def scopes_with_ref(store: Store, ref: str, scope: str) -> list[str]:
    """The scopes seen from `scope` in which a caller's own id is used, sorted."""
    condition, parameters = selection(scope, ref=ref)
    return sorted(name for (name,) in store.rows(f"SELECT DISTINCT scope FROM records WHERE {condition}", *parameters))


def by_prefix(store: Store, prefix: str, limit: int) -> list[Row]:
    """Rows whose id starts with `prefix`."""
    return where(store, "id >= ? AND id < ? LIMIT ?", prefix, prefix + "~", limit)


def numbers_of(store: Store, ids: Sequence[str]) -> dict[str, int]:
    """The numbers of those `ids` that exist."""
    return dict(store.rows("SELECT id, n FROM records WHERE id IN ?", list(ids)))


def ids_of(store: Store, numbers: Sequence[int]) -> dict[int, str]:
    """The ids of those `numbers` that exist."""
    return dict(store.rows("SELECT n, id FROM records WHERE n IN ?", list(numbers)))


def scopes_of(store: Store, numbers: Sequence[int]) -> dict[int, str]:
    """The scopes of those `numbers` that exist."""
    return dict(store.rows("SELECT n, scope FROM records WHERE n IN ?", list(numbers)))


def in_sessions(store: Store, numbers: Sequence[int], sessions: Sequence[str]) -> list[int]:
    """Those of `numbers` that were said in one of `sessions`."""
    rows = store.rows("SELECT n, session FROM records WHERE n IN ?", list(numbers))
    return [number for number, session in rows if session in sessions]


def expiries(store: Store, numbers: Sequence[int]) -> dict[int, int]:
    """When each of those records that have a lifetime runs out."""
    if not store.rows("SELECT 1 FROM records WHERE expires_at IS NOT NULL LIMIT 1"):
        return {}
    return dict(store.rows("SELECT n, expires_at FROM records WHERE n IN ? AND expires_at IS NOT NULL", list(numbers)))


def after_number(store: Store, number: int, limit: int = PAGE) -> list[Row]:
    """The next rows in the order that they were written."""
    return where(store, "n > ? ORDER BY n LIMIT ?", number, limit)


def through_number(store: Store, number: int, limit: int) -> list[Row]:
    """The last rows to be written up to a number, last first."""
    return where(store, "n <= ? ORDER BY n DESC LIMIT ?", number, limit)


def count_through(store: Store, number: int, scope: str = "") -> int:
    """How many records up to a number a read in `scope` sees."""
    condition, parameters = visible_from(scope)
    query = f"SELECT count(*) FROM records WHERE n <= ? AND {condition}"
    return int(store.rows(query, number, *parameters)[0][0]) if number else 0


def count(store: Store, scope: str = "") -> int:
    """How many records a read in `scope` sees."""
    condition, parameters = visible_from(scope)
    return int(store.rows(f"SELECT count(*) FROM records WHERE {condition}", *parameters)[0][0])


def selection(scope: str = "", *, since: int | None = None, until: int | None = None, **equal: str | None) -> Condition:
    """The condition for records seen from `scope`, said from `since` to `until`, whose columns equal `equal`."""
    condition, parameters = visible_from(scope)
    tests = {"at >=": since, "at <=": until} | {f"{column} =": value for column, value in equal.items()}
    for test, value in tests.items():
        if value is not None:
            condition += f" AND {test} ?"
            parameters.append(value)
    return condition, parameters


def stretch(store: Store, scope: str, since: int | None, until: int | None) -> Condition:
    """As `selection`, for reading a few in said order. Given the scopes by name, SQLite need not sort them whole."""
    condition, parameters = selection(since=since, until=until)
    if not scope:
        return condition, parameters
    return f"scope IN ? AND {condition}", [_seen_from(store, scope), *parameters]


def apart(store: Store, scope: str) -> list[Condition]:
    """Conditions that between them select what `scope` sees. An index gives one scope's records in said order."""
    if not scope:
        return [selection()]
    names = _seen_from(store, scope)
    return [("scope = ?", [name]) for name in names] if len(names) <= _MOST_APART else [("scope IN ?", [names])]


def _seen_from(store: Store, scope: str) -> list[str]:
    return sorted({*ancestors(scope), *holding_any(store, "records", scope)})


def places(store: Store, numbers: Sequence[int]) -> dict[int, int]:
    """For those of `numbers` that are corrections, the number that each is ordered by."""
    query = "SELECT record, place FROM corrections WHERE record IN ? AND place IS NOT NULL"
    return dict(store.rows(query, list(numbers)))


def page(
    store: Store,
    selected: Condition,
    limit: int,
    after: tuple[int, int] | None = None,
    *,
    backwards: bool = False,
    characters: int | None = None,
) -> list[Row]:
    """Selected rows in said order, or its reverse, starting beyond the row whose `(at, n)` is `after`.

    Rows of one instant come as they were written, each followed by its corrections. `characters` cuts the texts.
    """
    beyond, order = ("<", " DESC") if backwards else (">", "")

    def fetched(keys: list[str], start: list[int]) -> list[Row]:
        condition, parameters = selected
        if after:
            further = f"({', '.join(keys)}) {beyond} ({', '.join('?' * len(keys))})"
            condition += f" AND at {beyond}= ? AND (at {beyond} ? OR {further})"
            parameters = [*parameters, after[0], after[0], *start]
        condition += f" ORDER BY {', '.join(key + order for key in ('at', *keys))} LIMIT ?"
        if characters is None:
            return where(store, condition, *parameters, limit)
        return openings_where(store, characters, condition, *parameters, limit)

    # No index holds the places, so they are sorted by only where the page has an instant with a correction.
    number = after[1] if after else 0
    rows = fetched(["n"], [number])
    instants = list({*(row.at for row in rows), *(after or ())[:1]})
    if not store.rows("SELECT 1 FROM corrections WHERE at IN ? LIMIT 1", instants):
        return rows
    return fetched([_PLACE, "n"], [places(store, [number]).get(number, number), number])


def holding(store: Store, selected: Condition, pieces: Sequence[str], limit: int) -> list[Row]:
    """The selected rows, last written first, that hold some lower-case pieces in order. It reads every text."""
    pattern = "%".join(["", *(re.sub("[!%_]", r"!\g<0>", piece) for piece in pieces), ""])
    return where(
        store, f"{selected[0]} AND lower(text) LIKE ? ESCAPE '!' ORDER BY n DESC LIMIT ?", *selected[1], pattern, limit
    )


def pages(
    store: Store, *parts: Condition, after: tuple[int, int] | None = None, backwards: bool = False, size: int = PAGE
) -> Iterator[list[Row]]:
    """Every row that one of `parts` selects, in the order of `page`. No transaction is held between pages."""
    while rows := [row for part in parts for row in page(store, part, size, after, backwards=backwards)]:
        if len(parts) > 1:
            moved = places(store, [row.n for row in rows])
            rows = sorted(rows, key=lambda row: (row.at, moved.get(row.n, row.n), row.n), reverse=backwards)[:size]
        yield rows
        after = rows[-1].at, rows[-1].n


def around(store: Store, row: Row, before: int, after: int, now: int | None = None) -> list[Row]:
    """`row` among the turns next to it in its session."""
    if row.session is None:
        return [row]
    condition, parameters = selection(until=now, session=row.session)
    thread = f"{condition} AND scope = ? AND {UNCORRECTED}", [*parameters, row.scope]
    earlier = page(store, thread, before, (row.at, row.n), backwards=True)
    return [*reversed(earlier), row, *page(store, thread, after, (row.at, row.n))]


def thread(row: Row) -> Condition:
    """The condition for a writer's records in one scope and session. Many scopes may use one session's name."""
    return "scope = ? AND coalesce(session, '') = ? AND origin = ?", [row.scope, row.session or "", row.origin]


def known_keys(store: Store, keys: Sequence[int]) -> dict[int, int]:
    """The record that each known key belongs to."""
    return dict(store.rows("SELECT key, record FROM record_keys WHERE key IN ?", list(keys)))


def add_keys(store: Store, pairs: Sequence[tuple[int, int]]) -> None:
    """Save `(key, record)` pairs. A key keeps its first record."""
    store.run_many("INSERT INTO record_keys VALUES (?, ?) ON CONFLICT DO NOTHING", pairs)


def amend(store: Store, number: int, at: int, expires_at: int | None, meta: str | None) -> None:
    """Inside a write: set a record's lifetime and `meta`, unless they were set later than `at`."""
    if store.run(
        "INSERT INTO amendments VALUES (?, ?, ?, ?) ON CONFLICT (record) DO UPDATE"
        " SET at = excluded.at, expires_at = excluded.expires_at, meta = excluded.meta"
        " WHERE excluded.at > amendments.at",
        *(number, at, expires_at, meta),
    ):
        store.run("UPDATE records SET expires_at = ?, meta = ? WHERE n = ?", expires_at, meta, number)
        state.mark_changed(store)


def set_retired(store: Store, number: int, retired: bool, at: int) -> None:
    """Append a retirement or a restoration."""
    with store.writing():
        store.run(
            "INSERT INTO retirements VALUES (?, ?, ?)"
            " ON CONFLICT (record, at) DO UPDATE SET retired = excluded.retired",
            *(number, at, int(retired)),
        )
        state.mark_changed(store)


def retired(store: Store, now: int | None, among: Sequence[int] | None = None) -> set[int]:
    """The records that stood retired at `now`."""
    condition, parameters = selection(until=now)
    if among is not None:
        condition, parameters = f"{condition} AND record IN ?", [*parameters, list(among)]
    last = dict(store.rows(f"SELECT record, retired FROM retirements WHERE {condition} ORDER BY at", *parameters))
    return {number for number, flag in last.items() if flag}
