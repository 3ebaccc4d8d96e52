"""Statements for carrying rows from one store into another."""

from collections import defaultdict
from collections.abc import Sequence

from erstwhile.store import facts, intentions, links, records
from erstwhile.store.links import Link
from erstwhile.store.protocol import Store

_CLOSED = (
    "SELECT intention FROM intention_changes c WHERE kind IN ? AND NOT EXISTS (SELECT 1 FROM intention_changes r"
    f" WHERE r.intention = c.intention AND r.kind = '{intentions.REOPENED}' AND r.at > c.at)"
)
_ENDINGS = [intentions.COMPLETED, intentions.CANCELLED]


def keys_of(store: Store, ids: Sequence[str]) -> dict[str, list[int]]:
    """The keys of each record that has any."""
    query = "SELECT r.id, k.key FROM records r JOIN record_keys k ON k.record = r.n WHERE r.id IN ? ORDER BY k.key"
    found = defaultdict(list)
    for id, key in store.rows(query, list(ids)):
        found[id].append(key)
    return found


def resolve(store: Store, ids: Sequence[str]) -> dict[str, int]:
    """The numbers of the records that another store knows by these ids. One that is the same as ours is ours."""
    found = records.numbers_of(store, ids)
    others = {records.key_of(id): id for id in ids if id not in found}
    return found | {others[key]: number for key, number in records.known_keys(store, list(others)).items()}


def merge_links(store: Store, given: Sequence[Link]) -> None:
    """Save links that stay within a scope. Where both stores have one, the later review stands."""
    ends = list({end for link in given for end in link[:2]})
    scopes = records.scopes_of(store, ends)
    for link in given:
        if link.later != link.earlier and scopes[link.later] == scopes[link.earlier]:
            ours = links.get(store, link.later, link.earlier, link.kind)
            if ours is None or _weight(link) > _weight(ours):
                links.replace(store, link)


def _weight(link: Link) -> tuple[int, bool]:
    return link.reviewed_at or 0, link.basis == links.STATED


def requeue(store: Store) -> None:
    """Take closed intentions off the queue and mark the open ones for a look. The next tick works out their times."""
    with store.writing():
        intentions.dequeue(store, [id for (id,) in store.rows(_CLOSED, _ENDINGS)])
        still_open = store.rows(f"SELECT id, scope FROM intentions WHERE id NOT IN ({_CLOSED})", _ENDINGS)
        checked = {id: row.checked for id, row in intentions.queued(store, [id for id, _ in still_open]).items()}
        always, last = intentions.ALWAYS, facts.last_number(store)
        marked = [intentions.Queued(id, scope, always, always, checked.get(id, last)) for id, scope in still_open]
        intentions.enqueue(store, marked)


def misqueued(store: Store) -> int:
    """How many intentions are open and off the queue, or closed and on it."""
    queued = "SELECT intention FROM intention_queue"
    query = f"SELECT count(*) FROM intentions WHERE (id IN ({_CLOSED})) = (id IN ({queued}))"
    return int(store.rows(query, _ENDINGS)[0][0])
