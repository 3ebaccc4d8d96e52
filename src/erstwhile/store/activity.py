"""The query log, what each query brought up, and what each session has been shown."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import records, state
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import at_or_under, visible_from

RECALL, CONTEXT, ACTION = "recall", "context", "action"
MEMORIES = "memories"
_SCRUBBED = "log_scrubbed_at"
_SHOWN = 600
_OPENING = 2_000


class QueryRow(NamedTuple):
    """One recall, or one turn that was given context. `options` is JSON."""

    id: str
    at: int
    kind: str
    scope: str
    session: str | None
    question: str
    options: str
    verdict: str | None


class Item(NamedTuple):
    """One thing that a query brought up. `paths` has spaces between the names."""

    item: str
    block: str
    paths: str = ""
    start: int = 0


class Awaiting(NamedTuple):
    """An item whose turn is not over. `text` is None if it has been forgotten since."""

    query: str
    place: int
    item: str
    label: str | None
    question: str
    text: str | None


_COLUMNS = ", ".join(QueryRow._fields)


def add(store: Store, row: QueryRow, items: Sequence[Item]) -> None:
    """Log a query."""
    store.run(f"INSERT INTO queries ({_COLUMNS}, settled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", *row)
    rows = [(row.id, place, *item) for place, item in enumerate(items)]
    store.run_many("INSERT INTO surfaced (query, place, item, block, paths, start) VALUES (?, ?, ?, ?, ?, ?)", rows)


def prune(store: Store, most: int, before: int) -> None:
    """Keep `most` queries at most, and nothing from `before` or earlier.

    The scopes with the most queries lose their oldest, so a busy scope does not empty a quiet one's log.
    """
    store.run("DELETE FROM queries WHERE at <= ?", before)
    store.run("DELETE FROM session_marks WHERE at <= ?", before)
    if (excess := store.rows("SELECT count(*) FROM queries")[0][0] - most) > 0:
        ranked = "SELECT id, at, row_number() OVER (PARTITION BY scope ORDER BY at DESC) AS newer FROM queries"
        oldest = f"SELECT id FROM ({ranked}) ranked ORDER BY newer DESC, at LIMIT ?"
        store.run(f"DELETE FROM queries WHERE id IN ({oldest})", excess + most // 100)  # some room, to sort seldom


def latest(store: Store, scope: str, limit: int, offset: int, **equal: str | None) -> list[QueryRow]:
    """Queries asked in `scope` or under it, newest first. One asked above may hold what `scope` must not see."""
    condition, parameters = at_or_under(scope)
    given = {column: value for column, value in equal.items() if value is not None}
    condition += "".join(f" AND {column} = ?" for column in given)
    sql = f"SELECT {_COLUMNS} FROM queries WHERE {condition} ORDER BY at DESC, id LIMIT ? OFFSET ?"
    return list(map(QueryRow._make, store.rows(sql, *parameters, *given.values(), limit, offset)))


def items_of(store: Store, queries: Sequence[str]) -> list[tuple[str, str, str, str, str | None]]:
    """The query, id, block, paths and label of everything that `queries` brought up, in the order shown."""
    sql = "SELECT query, item, block, paths, label FROM surfaced WHERE query IN ? ORDER BY query, place"
    return store.rows(sql, list(queries))


def tallies(store: Store, scope: str, since: int) -> list[tuple[str, str, str | None, int]]:
    """How many items there are of each block, set of paths and label."""
    condition, parameters = at_or_under(scope, "q.scope")
    return store.rows(
        "SELECT s.block, s.paths, s.label, count(*) FROM surfaced s JOIN queries q ON q.id = s.query"
        f" WHERE {condition} AND q.at >= ? GROUP BY s.block, s.paths, s.label",
        *(*parameters, since),
    )


def searched(store: Store, scope: str, session: str | None, since: int) -> bool:
    """Whether anyone that `scope` sees has recalled since then, or memories were put in front of `session`."""
    condition, parameters = visible_from(scope)
    sql = (
        f"SELECT 1 FROM queries q WHERE at >= ? AND {condition} AND (kind = ? OR session = ?"
        " AND EXISTS (SELECT 1 FROM surfaced s WHERE s.query = q.id AND s.block = ?)) LIMIT 1"
    )
    unlogged = f"SELECT 1 FROM session_marks WHERE session = '' AND at >= ? AND {condition} LIMIT 1"
    return bool(
        store.rows(sql, since, *parameters, RECALL, session or "", MEMORIES) or store.rows(unlogged, since, *parameters)
    )


def note_search(store: Store, scope: str, at: int) -> None:
    """Keep the time of a recall that is not logged, as a mark of no session."""
    set_marks(store, "", scope, [RECALL], at)


def of_open_turn(store: Store, session: str, scope: str, since: int) -> list[str]:
    """The queries of a session's turn. A recall names no session, so those in its scope meanwhile count as its own."""
    condition, parameters = at_or_under(scope)
    sql = f"SELECT id, at FROM queries WHERE session = ? AND at >= ? AND settled = 0 AND {condition}"
    own = store.rows(sql, session, since, *parameters)
    if not own:
        return []
    sql = "SELECT id, at FROM queries WHERE session IS NULL AND at >= ? AND settled = 0 AND scope = ?"
    return [id for id, _ in own + store.rows(sql, max(at for _, at in own), scope)]


def awaiting(store: Store, queries: Sequence[str]) -> list[Awaiting]:
    """What `queries` brought up, each with the words that were shown of it."""
    agenda = {"priorities": "text", "intentions": "text", "work_items": "text", "work_states": "fields"}
    texts = [f"(SELECT substr(text, CAST(s.start AS INTEGER) + 1, {_SHOWN}) FROM records WHERE id = s.item)"]
    texts += [
        f"(SELECT substr({column}, 1, {_SHOWN}) FROM {table} WHERE id = s.item)" for table, column in agenda.items()
    ]
    sql = (
        f"SELECT s.query, s.place, s.item, s.label, q.question, COALESCE({', '.join(texts)})"
        " FROM surfaced s JOIN queries q ON q.id = s.query WHERE s.query IN ?"
    )
    return list(map(Awaiting._make, store.rows(sql, list(queries))))


def set_labels(store: Store, labels: Sequence[tuple[str, str, int]]) -> None:
    """Save `(label, query, place)` triples."""
    store.run_many("UPDATE surfaced SET label = ? WHERE query = ? AND place = ?", labels)


def settle(store: Store, queries: Sequence[str]) -> None:
    """Note that the turn after `queries` is over, so that no later one is credited to them."""
    store.run("UPDATE queries SET settled = 1 WHERE id IN ?", list(queries))


def marks(store: Store, session: str, scope: str) -> dict[str, int]:
    """When each of a session's marks was last set."""
    return dict(store.rows("SELECT mark, at FROM session_marks WHERE session = ? AND scope = ?", session, scope))


def set_marks(store: Store, session: str, scope: str, names: Sequence[str], at: int) -> None:
    """Set marks, unless another process has set them later."""
    store.run_many(
        "INSERT INTO session_marks VALUES (?, ?, ?, ?) ON CONFLICT (session, scope, mark)"
        " DO UPDATE SET at = excluded.at WHERE excluded.at > session_marks.at",
        [(session, scope, name, at) for name in names],
    )


def questions(store: Store, scope: str = "") -> list[tuple[str, str]]:
    """The id and all the text of each query asked at, above or under `scope`."""
    condition, parameters = visible_from(scope)
    return store.rows(f"SELECT id, question || ' ' || options FROM queries WHERE {condition}", *parameters)


def drop(store: Store, queries: Sequence[str], items: Sequence[str]) -> int:
    """Delete `queries`, and count them with those that brought up one of `items`, which go too."""
    store.run("DELETE FROM session_marks WHERE mark IN ?", list(items))
    sql = "DELETE FROM queries WHERE id IN ? OR id IN (SELECT query FROM surfaced WHERE item IN ?)"
    return store.run(sql, list(queries), list(items))


def drop_within(store: Store, scope: str, session: str | None) -> int:
    """Delete and count the queries of a scope and what is under it, or of just one session there."""
    condition, parameters = at_or_under(scope)
    if session is not None:
        condition, parameters = f"{condition} AND session = ?", [*parameters, session]
    store.run(f"DELETE FROM session_marks WHERE {condition}", *parameters)
    return store.run(f"DELETE FROM queries WHERE {condition}", *parameters)


def drop_before(store: Store, scope: str, session: str | None, before: int) -> int:
    """`drop_within`, for the queries that were made before an instant."""
    condition, parameters = at_or_under(scope)
    query = f"DELETE FROM queries WHERE {condition} AND at < ? AND (? IS NULL OR session = ?)"
    return store.run(query, *parameters, before, session, session)


def scrubbed_at(store: Store) -> int:
    """When the log was last scrubbed. What was asked before then and is still queued must not be written."""
    return int(state.setting(store, _SCRUBBED) or 0)


def note_scrub(store: Store, at: int) -> None:
    """Record the time of a scrub."""
    state.save_setting(store, _SCRUBBED, str(at))


def openings(store: Store, scope: str, since: int, until: int, limit: int, **equal: str) -> list[Row]:
    """The last records of a span of time, newest first, each with only the start of its text."""
    condition, parameters = records.selection(scope, since=since, until=until, **equal)
    columns = ", ".join(f"substr(text, 1, {_OPENING})" if name == "text" else name for name in Row._fields)
    sql = f"SELECT {columns} FROM records WHERE {condition} ORDER BY at DESC, n DESC LIMIT ?"
    return list(map(Row._make, store.rows(sql, *parameters, limit)))
