"""What becomes of each table when a store is exported or copied. A test fails for a table that is not listed here."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from erstwhile.store import intentions, links, profile
from erstwhile.store.protocol import Statements, Store
from erstwhile.store.scopes import Condition, at_or_under, hashed
from erstwhile.types import Kind, Source

_PAGE = 500


class Value(Enum):
    """What a column holds, which decides how an export spells it and how an import checks it."""

    TEXT = auto()
    LABEL = auto()
    """Short text, which may be empty."""
    ID = auto()
    SCOPE = auto()
    JSON = auto()
    TIME = auto()
    NUMBER = auto()
    """A flag, or an instant that may be `intentions.ALWAYS`."""
    REAL = auto()
    HASH = auto()
    RULE = auto()
    """An RFC 5545 recurrence."""
    RECORD = auto()
    """A record's number, which leaves the store as its id."""


Holds = Value | tuple[str, ...]
"""A kind of value, or the few words that are allowed."""


class Table(NamedTuple):
    """A table whose rows mean the same in every store, so that two stores merge by union on `key`."""

    name: str
    key: tuple[str, ...]
    columns: dict[str, Holds]
    optional: tuple[str, ...] = ()
    parent: tuple[str, str] | None = None
    """The column, and the table whose `id` it holds."""
    defaults: Mapping[str, object] = {}
    """For the columns that format 1 did not have."""


_SOURCES = tuple(map(str, Source))
_CHANGES = (
    *(intentions.NEEDS, intentions.SIGNALLED, intentions.HELD, intentions.TRIGGERED),
    *(intentions.SNOOZED, intentions.DONE, intentions.COMPLETED, intentions.CANCELLED, intentions.REOPENED),
)
TEXT, LABEL, ID, SCOPE, JSON, TIME, NUMBER, REAL, HASH, RULE, RECORD = Value
_DECLARED: dict[str, Holds] = {
    **{"id": ID, "scope": SCOPE, "text": TEXT, "source": _SOURCES},
    **{"session": LABEL, "record": RECORD, "at": TIME},
}

FORGOTTEN = Table(
    "forgotten",
    ("key", "scope", "author"),
    {"key": HASH, "scope": SCOPE, "author": HASH, "at": TIME, "lifted": NUMBER},
    defaults={"scope": "", "author": 0, "lifted": 0},
)
KEYS = Table("record_keys", ("key",), {"key": HASH, "record": RECORD})
"""An export puts a record's keys on the record's own line, since they decide whether it is new."""
RECORDS = Table(
    "records",
    ("n",),
    {
        **{"id": ID, "at": TIME, "speaker": LABEL, "session": LABEL, "source": _SOURCES, "kind": tuple(map(str, Kind))},
        **{"scope": SCOPE, "ref": LABEL, "origin": LABEL, "recorded_at": TIME, "expires_at": TIME},
        **{"meta": JSON, "text": TEXT},
    },
    optional=("speaker", "session", "ref", "origin", "expires_at", "meta"),
)
AMENDMENTS = Table(
    "amendments",
    ("record",),
    {"record": RECORD, "at": TIME, "expires_at": TIME, "meta": JSON},
    optional=("expires_at", "meta"),
)
LINKS = Table(
    "links",
    ("later", "earlier", "kind"),
    {
        **{"later": RECORD, "earlier": RECORD, "kind": (links.SUPERSEDES, links.DISPUTES, links.CAUSED_BY)},
        **{"basis": (links.STATED, links.NOTICED), "at": TIME, "effective": TIME, "confidence": REAL},
        **{"review": (links.CONFIRMED, links.UNDONE), "reviewed_at": TIME},
        **{"ended_start": NUMBER, "ended_stop": NUMBER},
    },
    optional=("review", "reviewed_at", "ended_start", "ended_stop"),
)

EXPORTED = (
    FORGOTTEN,
    RECORDS,
    KEYS,
    AMENDMENTS,
    Table("retirements", ("record", "at"), {"record": RECORD, "at": TIME, "retired": NUMBER}),
    LINKS,
    Table("corrected", ("record",), {"record": RECORD}),
    Table("corrections", ("record",), {"record": RECORD, "at": TIME}),
    Table("endings", ("record",), {"record": RECORD, "at": TIME, "effective": TIME}),
    Table(
        "facts",
        ("record",),
        {"record": RECORD, "scope": SCOPE, "name": LABEL, "value": JSON, "valid_from": TIME, "valid_to": TIME},
        optional=("valid_to",),
    ),
    Table("beliefs", ("record",), {"record": RECORD, "scope": SCOPE, "subject": LABEL}),
    Table("supports", ("belief", "record"), {"belief": RECORD, "record": RECORD}),
    Table(
        "intentions",
        ("id",),
        {
            **_DECLARED,
            **{"dated": NUMBER, "due": TIME, "rule": RULE, "zone": LABEL, "event": LABEL},
            **{"fact_key": LABEL, "fact_op": ("==", "!=", "<=", ">=", "<", ">"), "fact_value": JSON},
            "requested": NUMBER,
        },
        optional=("session", "record", "due", "rule", "zone", "event", "fact_key", "fact_op", "fact_value"),
        defaults={"requested": 0},
    ),
    Table(
        "intention_changes",
        ("intention", "kind", "at", "value", "other"),
        {"intention": ID, "kind": _CHANGES, "at": NUMBER, "value": NUMBER, "other": LABEL},
        parent=("intention", "intentions"),
    ),
    Table(
        "intention_evidence",
        ("intention", "at"),
        {"intention": ID, "at": TIME, "record": RECORD, "start": NUMBER, "stop": NUMBER},
        parent=("intention", "intentions"),
    ),
    Table(
        "intention_fires",
        ("intention", "slot"),
        {"intention": ID, "slot": NUMBER, "at": TIME},
        parent=("intention", "intentions"),
    ),
    Table("priorities", ("id",), _DECLARED, optional=("session", "record")),
    Table(
        "priority_closures",
        ("priority", "at"),
        {"priority": ID, "at": TIME, "source": _SOURCES, "evidence": TEXT},
        parent=("priority", "priorities"),
    ),
    Table(
        "work_states",
        ("id",),
        {"id": ID, "scope": SCOPE, "session": LABEL, "source": _SOURCES, "at": TIME, "fields": JSON},
    ),
    Table(
        "work_items",
        ("id",),
        {"id": ID, "scope": SCOPE, "text": TEXT, "session": LABEL, "at": TIME},
        optional=("session",),
    ),
    Table(
        "work_changes",
        ("item", "at"),
        {"item": ID, "at": TIME, "status": ("todo", "doing", "done", "reopened", "dropped"), "session": LABEL},
        optional=("session",),
        parent=("item", "work_items"),
    ),
    Table(
        "inheritances",
        ("item", "session"),
        {"item": ID, "session": LABEL, "scope": SCOPE, "kind": LABEL, "at": TIME},
    ),
    Table(
        "profile_choices",
        ("record", "start", "at"),
        {"record": RECORD, "start": NUMBER, "stop": NUMBER, "at": TIME, "scope": SCOPE, "choice": profile.CHOICES},
    ),
    Table("projects", ("identity", "name", "scope"), {"identity": HASH, "name": HASH, "scope": SCOPE}),
)
"""In an order that puts each row after those that it refers to."""
BY_NAME = {table.name: table for table in EXPORTED}

COPIED = {
    **{"settings": ("name",), "voices": ("n",), "passages": ("id",), "document_sections": ("path", "record")},
    **{"bookmarks": ("stage",), "suspects": ("later", "earlier"), "verdicts": ("digest",)},
    **{"intention_queue": ("intention",), "intention_leases": ("intention", "slot"), "unread_turns": ("record",)},
    **{"queries": ("id",), "surfaced": ("query", "place"), "session_marks": ("session", "scope", "mark")},
    "hook_events": ("conversation", "at", "kind"),
    **{"checkouts": ("path", "mark"), "file_scopes": ("file",), "runs": ("later",)},
    **{"rules": ("record", "start"), "claims": ("record", "start"), "journal": ("n",)},
}
"""Derived data and logs, with their keys. An export leaves them out; a copy keeps them, to save making them again."""

LOCAL = (
    *("counters", "imported_files", "resume_points", "resume_counts", "hook_files"),
    *("postings", "sketches", "posting_sample", "tallies", "erstwhile_format"),
)
"""What belongs to one machine or one kind of database, and never leaves it."""


def within(table: Table, scope: str) -> Condition:
    """The condition for the rows at or under `scope`, whose records are too."""
    inside, values = at_or_under(hashed(scope) if table is FORGOTTEN else scope)
    tests = [inside] if "scope" in table.columns else []
    if table.parent:
        tests.append(f"{table.parent[0]} IN (SELECT id FROM {table.parent[1]} WHERE {inside})")
    elif not tests:
        referring = [name for name, holds in table.columns.items() if holds is RECORD]
        tests += [f"EXISTS (SELECT 1 FROM records WHERE n = {name} AND {inside})" for name in referring]
    return (" AND ".join(tests), values * len(tests)) if scope and tests else ("1 = 1", [])


def about(table: Table, numbers: list[int]) -> Condition:
    """The condition for some records, and for the rows that say more of them alone. The agenda is not among those."""
    referring = ["n"] if table is RECORDS else [name for name, holds in table.columns.items() if holds is RECORD]
    if not referring or table.parent or "id" in table.key:
        return "1 = 0", []
    return " AND ".join(f"{name} IN ?" for name in referring), [numbers] * len(referring)


def count(store: Statements, name: str, selected: Condition = ("1 = 1", [])) -> int:
    """How many rows of a table are selected."""
    return int(store.rows(f"SELECT count(*) FROM {name} WHERE {selected[0]}", *selected[1])[0][0])


def pages(
    store: Store,
    name: str,
    key: Sequence[str],
    columns: Sequence[str] = (),
    selected: Condition = ("1 = 1", []),
    *,
    size: int = _PAGE,
    backwards: bool = False,
) -> Iterator[list[tuple[Any, ...]]]:
    """The selected rows in the order of `key`, a page at a time. With no `columns`, all of them."""
    keys, (beyond, order) = ", ".join(key), ("<", " DESC") if backwards else (">", "")
    head = f"SELECT {keys}, {', '.join(columns) or f'{name}.*'} FROM {name} WHERE {selected[0]}"
    tail = f"ORDER BY {', '.join(f'{name}.{column}{order}' for column in key)} LIMIT {size}"
    onward = f"{head} AND ({keys}) {beyond} ({', '.join('?' * len(key))}) {tail}"
    rows = store.rows(f"{head} {tail}", *selected[1])
    while rows:
        yield [row[len(key) :] for row in rows]
        rows = store.rows(onward, *selected[1], *rows[-1][: len(key)])


def insert(store: Store, name: str, rows: Sequence[Sequence[object]], columns: Sequence[str] = ()) -> None:
    """Insert rows, passing over those whose key is taken. With no `columns`, the rows hold all of them."""
    if rows:
        named = f" ({', '.join(columns)})" if columns else ""
        store.run_many(
            f"INSERT INTO {name}{named} VALUES ({', '.join('?' * len(rows[0]))}) ON CONFLICT DO NOTHING", rows
        )


def existing(store: Store, name: str, ids: Sequence[str]) -> set[str]:
    """Those of `ids` that a table holds."""
    return {id for (id,) in store.rows(f"SELECT id FROM {name} WHERE id IN ?", list(ids))}


def clear(store: Store, name: str) -> None:
    """Delete every row of a table."""
    store.run(f"DELETE FROM {name}")
