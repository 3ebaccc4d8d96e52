"""Intentions that were noticed in messages, the turns that may close them, and the evidence of those that did."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import records
from erstwhile.store.intentions import SIGNALLED, UNLAPSED, Row, changeable
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import at_or_under

_OPEN = f"FROM intention_queue q JOIN intentions i ON i.id = q.intention WHERE q.scope = ? AND {UNLAPSED}"


class Evidence(NamedTuple):
    """The id of a turn that closed a promise, and its words that did. A retired turn shows none."""

    record: str
    text: str | None


def still_open(store: Store, scope: str, clock: int, limit: int) -> list[Row]:
    """The promises and reminders of exactly `scope` that may be open at `clock`, newest first."""
    sql = f"SELECT i.* {_OPEN} AND record IS NOT NULL ORDER BY at DESC, record DESC, id LIMIT ?"
    return [Row(*row) for row in store.rows(sql, scope, clock, limit)]


def has_twin(store: Store, row: Row) -> bool:
    """Whether the same words, for the same time, are already open in this session."""
    twins = store.rows(f"SELECT session, due {_OPEN} AND text = ?", row.scope, row.at, row.text)
    return (row.session, row.due) in twins


def awaited(store: Store, scope: str, bound: str, clock: int) -> list[tuple[str, str]]:
    """The `(id, event)` of the promises and reminders, none above `bound`, that still wait for an event."""
    condition, parameters = changeable(scope, bound, "q.scope")
    sql = (
        "SELECT id, event FROM intention_queue q JOIN intentions ON id = q.intention"
        f" WHERE {condition} AND {UNLAPSED} AND record IS NOT NULL AND event IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM intention_changes c WHERE c.intention = id AND kind = ?)"
    )
    return store.rows(sql, *parameters, clock, SIGNALLED)


def turn_before(store: Store, number: int, characters: int, source: str | None = None) -> records.Row | None:
    """The start of what was last said before a record in its scope and session, by `source` or by anyone but a tool."""
    for scope, session, at in store.rows("SELECT scope, session, at FROM records WHERE n = ?", number):
        place = "scope = ? AND " + ("session IS NULL" if session is None else "session = ?")
        said = f"source {'=' if source else '<>'} ? AND at <= ? AND (at < ? OR n < ?) ORDER BY at DESC, n DESC LIMIT 1"
        values = [scope, *([] if session is None else [session]), source or "tool", at, at, number]
        return next(iter(records.openings_where(store, characters, f"{place} AND {said}", *values)), None)
    return None


def note_unread(store: Store, turn: records.Row) -> None:
    """Inside a write: keep a turn to be read, if an earlier one of its scope made a promise that is still open."""
    if store.rows(f"SELECT 1 {_OPEN} AND record < ? LIMIT 1", turn.scope, turn.at, turn.n):
        store.run("INSERT INTO unread_turns VALUES (?, ?) ON CONFLICT DO NOTHING", turn.n, turn.scope)


def unread(store: Store, scope: str, limit: int | None) -> list[int]:
    """The last unread turns at or under `scope`, in the order written."""
    condition, parameters = at_or_under(scope)
    sql = f"SELECT record FROM unread_turns WHERE {condition} ORDER BY record DESC LIMIT ?"
    return [number for (number,) in reversed(store.rows(sql, *parameters, 2**31 if limit is None else limit))]


def take_unread(store: Store, numbers: Sequence[int]) -> bool:
    """Inside a write: mark turns as read, and say whether any was still unread."""
    return bool(store.run("DELETE FROM unread_turns WHERE record IN ?", list(numbers)))


def cite(store: Store, intention: str, at: int, record: int, span: tuple[int, int]) -> None:
    """Inside a write: note the words that closed a promise."""
    sql = "INSERT INTO intention_evidence VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    store.run(sql, intention, at, record, *span)


def evidence(store: Store, ids: Sequence[str], now: int | None) -> dict[tuple[str, int], Evidence]:
    """The evidence for each closing of these intentions, by `(intention, at)`."""
    sql = (
        "SELECT intention, e.at, start, stop, n, r.id, r.text FROM intention_evidence e"
        " JOIN intentions i ON i.id = intention JOIN records r ON n = e.record AND r.scope = i.scope"
        " WHERE intention IN ?"
    )
    rows = store.rows(sql, list(ids))
    retired = records.retired(store, now, [row[4] for row in rows]) if rows else ()
    return {
        (intention, at): Evidence(id, None if number in retired else text[start:stop])
        for intention, at, start, stop, number, id, text in rows
    }
