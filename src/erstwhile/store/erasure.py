"""Delete records and agenda entries for good. `forget` does this, and so does a merge with a store that forgot."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from erstwhile.children import at_fork
from erstwhile.store import activity, beliefs, links, passages, records, scopes, state, tables, tombstones
from erstwhile.store.links import Link
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row, key_of
from erstwhile.store.scopes import Condition, at_or_under
from erstwhile.store.tombstones import ANYONE, Tombstone

_UNSCRUBBED = "unscrubbed"
_PAGE = 500
_FEW, _SMALL_SHARE = 1_000, 0.02
"""Beyond both, rewriting the store is quicker than taking the records out of the indexes one by one."""
_FILES = ("imported_files", "hook_files", "file_scopes")
_SHORTEST_QUOTE = 4
"""In words. Fewer, such as a path, may well be in a message and a plan without one coming from the other."""
_WORDS_OF = {
    "intentions": ("text", "record"),
    "priorities": ("text", "record"),
    "work_states": ("fields", "NULL"),
    "work_items": ("text", "NULL"),
}
_scrubbing: WeakKeyDictionary[Store, threading.Lock] = WeakKeyDictionary()
at_fork(in_child=_scrubbing.clear)


class Entry(NamedTuple):
    """An intention, a priority, one version of a working state or a work item, with all the text that it holds."""

    table: str
    id: str
    scope: str
    session: str | None
    at: int
    record: int | None
    texts: tuple[str, ...]

    @property
    def key(self) -> int:
        """The key of its tombstone."""
        return tombstones.key_of_entry(self.table, self.id, self.at)


def entries(store: Store, scope: str = "") -> list[Entry]:
    """Everything on the agenda at or under `scope`."""
    return _entries(store, *at_or_under(scope))


def _entries(store: Store, inside: str, values: list[object]) -> list[Entry]:
    more = defaultdict(list)
    closures = f"priority_closures WHERE priority IN (SELECT id FROM priorities WHERE {inside})"
    for id, evidence in store.rows(f"SELECT priority, evidence FROM {closures}", *values):
        more[id].append(evidence)
    for id, *trigger in store.rows(f"SELECT id, event, fact_key, fact_value FROM intentions WHERE {inside}", *values):
        more[id] += filter(None, trigger)
    found = []
    for table, (words, record) in _WORDS_OF.items():
        query = f"SELECT id, scope, session, at, {record}, {words} FROM {table} WHERE {inside} ORDER BY at, id"
        for id, own_scope, session, at, number, text in store.rows(query, *values):
            texts = strings(json.loads(text), but="status") if words == "fields" else [text]
            found.append(Entry(table, id, own_scope, session, at, number, (*texts, *more[id])))
    return found


def matching(scope: str, session: str | None, origins: Sequence[str], ids: Sequence[str]) -> Condition:
    """The condition for records at or under `scope` that meet the other tests given.

    An origin matches itself and its parts: the lines of a file, the files of a folder.
    """
    condition, values = at_or_under(scope)
    if session is not None:
        condition, values = f"{condition} AND session = ?", [*values, session]
    if ids:
        condition, values = f"{condition} AND id IN ?", [*values, list(ids)]
    if origins:
        tests = [_is_part("origin", origin) for origin in origins]
        condition += f" AND ({' OR '.join(test for test, _ in tests)})"
        values += [value for _, own in tests for value in own]
    return condition, values


def numbers_where(store: Store, selected: Condition) -> list[int]:
    """The selected records, in said order."""
    return [n for (n,) in store.rows(f"SELECT n FROM records WHERE {selected[0]} ORDER BY at, n", *selected[1])]


def sections_under(store: Store, origin: str) -> list[str]:
    """The ids of the sections of the documents at `origin`, and of their earlier versions, under whatever name."""
    test, values = _is_part("path", origin)
    found: set[int] = set()
    new = {n for (n,) in store.rows(f"SELECT record FROM document_sections WHERE {test}", *values)}
    earlier = (
        "SELECT l.earlier FROM links l JOIN records r ON r.n = l.earlier"
        " WHERE l.later IN ? AND l.kind = ? AND l.basis = ? AND r.kind = 'doc'"
    )
    while new:
        found |= new
        new = {n for (n,) in store.rows(earlier, list(new), links.SUPERSEDES, links.STATED)} - found
    return list(records.ids_of(store, list(found)).values())


def with_derived(store: Store, numbers: Sequence[int], chosen: Iterable[Entry] = ()) -> tuple[list[int], list[Entry]]:
    """Records and entries, with the beliefs drawn from those records and the entries that repeat their words."""
    doomed = list(dict.fromkeys([*numbers, *beliefs.derived_from(store, numbers)]))
    drawn = (f"SELECT scope FROM {table} WHERE record IN ?" for table in ("intentions", "priorities"))
    places = store.rows(" UNION ".join(["SELECT scope FROM records WHERE n IN ?", *drawn]), doomed, doomed, doomed)
    agenda = _entries(store, "scope IN ?", [[scope for (scope,) in places]])
    taken = {entry.id: entry for entry in chosen}
    by_place: dict[tuple[str, str | None], dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    members = set(doomed)
    for entry in agenda:
        if entry.record in members:
            taken[entry.id] = entry
        for text in entry.texts if entry.record is None else ():
            by_place[entry.scope, entry.session][_level(text)].append(entry)
    for row in records.rows_of(store, doomed) if by_place else ():
        said = _level(row.text)
        quoting = list(by_place.get((row.scope, None), {}).get(said, ()))
        for text, holders in by_place.get((row.scope, row.session), {}).items() if row.session else ():
            if text == said or _quotes(said, text) or _quotes(text, said):
                quoting += holders
        taken |= {entry.id: entry for entry in quoting}
    return doomed, list(taken.values())


def erase(store: Store, numbers: Sequence[int], agenda: Sequence[Entry]) -> None:
    """Inside a write: delete records and entries, and leave their tombstones. `scrub` must follow the commit."""
    bridges, now = _bridges(store, set(numbers)), store.clock.later()
    in_place = len(numbers) <= max(_FEW, _SMALL_SHARE * state.counters(store)["records"])
    for start in range(0, len(numbers), _PAGE):
        _erase_records(store, list(numbers[start : start + _PAGE]), now, in_place=in_place)
    links.add(store, bridges)
    tombstones.save(store, [Tombstone(entry.key, scopes.hashed(entry.scope), ANYONE, now) for entry in agenda])
    for table in _WORDS_OF:
        store.run(f"DELETE FROM {table} WHERE id IN ?", [entry.id for entry in agenda if entry.table == table])
    _drop_mentions(store, [entry.id for entry in agenda])
    state.save_setting(store, _UNSCRUBBED, str(now))


def erase_names(store: Store, scope: str, session: str | None, origins: Sequence[str]) -> int:
    """Inside a write: remove the name of a scope, a session or a file from the rows that only mention it."""
    inside, values = at_or_under(scope)
    if origins:
        tests = [(f"{test} AND {inside}", own + values) for test, own in (_is_part("path", one) for one in origins)]
        return sum(store.run(f"DELETE FROM {table} WHERE {test}", *own) for test, own in tests for table in _FILES)
    if session is None:
        naming = ("inheritances", "projects", "checkouts", *_FILES)
        return sum(store.run(f"DELETE FROM {table} WHERE {inside}", *values) for table in naming)
    changes = (
        f"DELETE FROM inheritances WHERE {inside}",
        f"UPDATE work_changes SET session = NULL WHERE item IN (SELECT id FROM work_items WHERE {inside})",
    )
    return sum(store.run(f"{change} AND session = ?", *values, session) for change in changes)


def erase_questions(store: Store, scope: str, session: str | None, holds: Callable[[str], bool]) -> int:
    """Inside a write: delete the logged questions that pass a test, and count them."""
    inside, values = matching(scope, session, (), ())
    logged = store.rows(f"SELECT id, question FROM queries WHERE {inside}", *values)
    return activity.drop(store, [id for id, question in logged if holds(question)], [])


def known_by(store: Store, keys: set[int]) -> tuple[list[tuple[int, Row]], list[tuple[int, Entry]]]:
    """The records, without their texts, and the entries that are known by any of `keys`, each with that key."""
    if not keys:
        return [], []
    owners = records.known_keys(store, list(keys))
    names = records.ids_of(store, list(owners.values()))
    ids = [(key, names[number]) for key, number in owners.items()]
    for page in tables.pages(store, "records", ("n",), ("id",), size=20_000):
        ids += [(key, id) for (id,) in page if (key := key_of(id)) in keys]
    rows = records.without_text(store, [id for _, id in ids])
    return [(key, rows[id]) for key, id in ids], [(entry.key, entry) for entry in entries(store) if entry.key in keys]


def is_unscrubbed(store: Store) -> bool:
    """Whether a deletion was committed and then interrupted before its bytes were wiped."""
    return state.setting(store, _UNSCRUBBED) is not None


def scrub(store: Store) -> None:
    """Outside any transaction: wipe the bytes of what has been erased, if any may be left.

    Threads take turns, so all that was erased during one scrub is wiped by the next, and the others find nothing to do.
    """
    with _scrubbing.setdefault(store, threading.Lock()):
        if (mark := state.setting(store, _UNSCRUBBED)) is not None:
            store.scrub()
            store.run("DELETE FROM settings WHERE name = ? AND value = ?", _UNSCRUBBED, mark)


def _erase_records(store: Store, numbers: list[int], now: int, *, in_place: bool) -> None:
    ids, keys, left = [], defaultdict(list), []
    for key, number in store.rows("SELECT key, record FROM record_keys WHERE record IN ?", numbers):
        keys[number].append(key)
    for row in records.rows_of(store, numbers):
        ids.append(row.id)
        # Only a record with keys can have come from a file that gave it no time.
        elsewhere = tombstones.keys_left(row, keyed=row.n in keys)
        scope, author = scopes.hashed(row.scope), tombstones.author_of(row)
        left.append(Tombstone(key_of(row.id), scope, author, now))
        left += [Tombstone(key, scope, author if row.speaker else ANYONE, now) for key in elsewhere]
        left += [Tombstone(key, scope, ANYONE, now) for key in keys.get(row.n, ())]
    # A lift that was merged in from a machine with a fast clock must not outlast this.
    held = tombstones.under(store, [one.key for one in left])
    left = [one._replace(at=max([now, *(other.at + 1 for other in held.get(one.key, ()))])) for one in left]
    tombstones.save(store, left)
    voices = store.rows("SELECT DISTINCT scope, coalesce(speaker, ''), source, kind FROM records WHERE n IN ?", numbers)
    passages.delete(store, numbers, in_place=in_place)
    store.run("DELETE FROM records WHERE n IN ?", numbers)
    _drop_mentions(store, ids)
    for voice in voices:
        same = "scope = ? AND coalesce(speaker, '') = ? AND source = ? AND kind = ?"
        if first := store.rows(f"SELECT at FROM records WHERE {same} ORDER BY at LIMIT 1", *voice):
            store.run(f"UPDATE voices SET first_at = ? WHERE {same}", first[0][0], *voice)
        else:
            store.run(f"DELETE FROM voices WHERE {same}", *voice)


def _drop_mentions(store: Store, ids: list[str]) -> None:
    """A question that brought something up is likely to hold its words."""
    activity.drop(store, [], ids)
    store.run("DELETE FROM inheritances WHERE item IN ?", ids)


def _bridges(store: Store, doomed: set[int]) -> list[Link]:
    """Links across the gaps in chains of versions, so that an old value does not become current again."""
    replacing = [link for link in links.touching(store, list(doomed)) if link.kind == links.SUPERSEDES]
    onward = defaultdict(list)
    for link in replacing:
        onward[link.earlier].append(link)
    bridges = []
    for first in (link for link in replacing if link.earlier not in doomed):
        open_ends, seen = [first._replace(basis=_basis(first), review=None, reviewed_at=None)], {first.earlier}
        while open_ends:
            link = open_ends.pop()
            if link.later in seen:
                continue
            seen.add(link.later)
            if link.later in doomed:
                open_ends += [_joined(link, step) for step in onward[link.later]]
            else:
                bridges.append(link)
    return bridges


def _basis(*steps: Link) -> str:
    return links.NOTICED if any(step.is_guess for step in steps) else links.STATED


def _joined(link: Link, step: Link) -> Link:
    """One link for two. The earlier value still ends when it did."""
    confidence = min(link.confidence, step.confidence)
    return link._replace(later=step.later, basis=_basis(link, step), at=max(link.at, step.at), confidence=confidence)


def _is_part(column: str, whole: str) -> Condition:
    starts = [whole + mark for mark in (":", "#", "/", "\\")]
    return f"({column} = ? OR substr({column}, 1, {len(whole) + 1}) IN ?)", [whole, starts]


def _level(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".…")


def _quotes(whole: str, part: str) -> bool:
    return part in whole and part.count(" ") + 1 >= _SHORTEST_QUOTE


def strings(value: Any, but: str | None = None) -> list[str]:
    """The texts in JSON-like data, without its keys or what is under the key `but`."""
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name != but]
    if isinstance(value, list):
        return [text for item in value for text in strings(item, but)]
    return [value] if isinstance(value, str) else []
