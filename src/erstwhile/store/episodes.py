"""The turns of conversations, as `episodes` needs them. Texts are cut to their first characters."""

from collections.abc import Iterator, Sequence

from erstwhile.store import records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import Condition

_TURN = "kind = 'message' AND session IS NOT NULL"
_CONVERSATION = f"session = ? AND scope || '' = ? AND kind = 'message' AND {records.UNCORRECTED}"
"""The scope is spelt so that its index, which holds every conversation of a project, is not the one that is used."""
_NEVER = 2**62


def following(store: Store, row: Row, until: int | None, limit: int, characters: int) -> list[Row]:
    """A turn and those after it in its conversation, up to an instant. The number 0 stands before every turn."""
    said: Condition = f"{_CONVERSATION} AND at >= ? AND at <= ?", [row.session, row.scope, row.at, until or _NEVER]
    own = list(records.openings(store, [row.n], characters).values()) if row.n else []
    return own + records.page(store, said, limit - len(own), (row.at, row.n) if own else None, characters=characters)


def preceding(store: Store, scope: str, session: str, until: int | None, limit: int, characters: int) -> list[Row]:
    """The last turns of a conversation up to an instant, last first."""
    said: Condition = f"{_CONVERSATION} AND at <= ?", [session, scope, until or _NEVER]
    return records.page(store, said, limit, backwards=True, characters=characters)


def last_turns(store: Store, selected: Condition, limit: int, characters: int) -> list[Row]:
    """The last of the selected turns, last first."""
    turns = f"{selected[0]} AND {_TURN} AND {records.UNCORRECTED}", selected[1]
    return records.page(store, turns, limit, backwards=True, characters=characters)


def requests(store: Store, scope: str, since: int, limit: int, characters: int, until: int | None = None) -> list[Row]:
    """The operator's last turns in a stretch of time, last first."""
    return last_turns(store, records.selection(scope, since=since, until=until, source="operator"), limit, characters)


def bounds(store: Store, numbers: Sequence[int]) -> dict[int, tuple[int, int | None]]:
    """For each turn, when the request that it serves was made, or its conversation began, and when the next one was."""
    beside = "FROM records b WHERE b.session = a.session AND b.scope || '' = a.scope AND b.kind = 'message'"
    request, first = (
        f"SELECT {{}}(b.at) {beside} AND b.source = 'operator' AND b.at {{}} a.at",
        f"SELECT min(b.at) {beside}",
    )
    query = f"SELECT n, coalesce(({request.format('max', '<=')}), ({first})), ({request.format('min', '>')})"
    found = store.rows(f"{query} FROM records a WHERE n IN ? AND {_TURN}", list(numbers))
    return {number: (start, stop) for number, start, stop in found}


def conversations(store: Store, selected: Condition) -> Iterator[tuple[str, str]]:
    """The scope and name of each conversation that has a selected turn, the one with the latest first."""
    query = f"SELECT at, n, scope, session FROM records WHERE {selected[0]} AND {_TURN} AND at <= ?"
    query += " AND (at < ? OR n < ?) ORDER BY at DESC, n DESC LIMIT 500"
    seen, at, number = set[tuple[str, str]](), _NEVER, 0
    while rows := store.rows(query, *selected[1], at, at, number):
        at, number = rows[-1][:2]
        for name in dict.fromkeys((scope, session) for _, _, scope, session in rows):
            if name not in seen:
                seen.add(name)
                yield name


def calls_with(store: Store, selected: Condition, opening: str, words: str, limit: int = 10**9) -> list[Row]:
    """The selected tool calls whose text starts with `opening` and whose text or fields hold `words`, newest first."""
    literal = "".join("!" * (character in "!%_") + character for character in words)
    condition = f"{selected[0]} AND source = 'tool' AND {_TURN} AND text LIKE ?"
    condition += " AND (text LIKE ? ESCAPE '!' OR meta LIKE ? ESCAPE '!') ORDER BY at DESC, n DESC LIMIT ?"
    return records.where(store, condition, *selected[1], f"{opening}%", f"%{literal}%", f"%{literal}%", limit)
