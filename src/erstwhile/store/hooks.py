"""What hooks have reported, and the files that they named."""

from collections.abc import Iterable
from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.records import key_of

MOST_PARTS = 100
"""Of one reply, as far as it is matched against a transcript."""
_LONGEST_TURN = 1_000
"""In records. A session's earlier ones are not searched for the parts of a reply."""


class Followed(NamedTuple):
    """A file or folder that is imported as it changes."""

    path: str
    scope: str
    stamp: str


class Noted(NamedTuple):
    """When a kind was noted: in the session's order, and by the system's clock."""

    at: int
    clock: int
    of_subject: bool


def note(store: Store, session: str, at: int, marks: Iterable[tuple[str, str]], clock: int | None = None) -> None:
    """Save `(kind, subject)` pairs for one instant of a session. Only a hash of each subject is kept."""
    rows = [(key_of(session), at, kind, key_of(subject), clock) for kind, subject in marks]
    store.run_many("INSERT INTO hook_events VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def kinds_since(store: Store, session: str, first: int) -> set[str]:
    """The kinds noted for a session from an instant on."""
    sql = "SELECT kind FROM hook_events WHERE conversation = ? AND at >= ?"
    return {kind for (kind,) in store.rows(sql, key_of(session), first)}


def latest(store: Store, session: str, kind: str, subject: str = "") -> Noted | None:
    """When a kind was last noted, and whether it was of `subject`."""
    sql = (
        "SELECT at, coalesce(clock, at), digest FROM hook_events"
        " WHERE conversation = ? AND kind = ? ORDER BY at DESC LIMIT 1"
    )
    found = store.rows(sql, key_of(session), kind)
    return Noted(found[0][0], found[0][1], found[0][2] == key_of(subject)) if found else None


def times_noted(store: Store, session: str, kind: str, subject: str) -> int:
    """How often a kind was noted of `subject`."""
    sql = "SELECT count(*) FROM hook_events WHERE conversation = ? AND kind = ? AND digest = ?"
    return int(store.rows(sql, key_of(session), kind, key_of(subject))[0][0])


def first_noted(store: Store, session: str, kind: str, subjects: Iterable[str]) -> str | None:
    """Whichever of `subjects` a kind was first noted of."""
    keyed = {key_of(subject): subject for subject in subjects}
    sql = "SELECT digest FROM hook_events WHERE conversation = ? AND kind = ? AND digest IN ? ORDER BY at LIMIT 1"
    found = store.rows(sql, key_of(session), kind, list(keyed))
    return keyed[found[0][0]] if found else None


def imported_replies(store: Store, session: str, hook_origin: str) -> list[str]:
    """What the agent said in a session since a hook last stored a turn of it, oldest first."""
    sql = (
        "WITH recent AS (SELECT n, source, kind, origin FROM records WHERE session = ? ORDER BY at DESC LIMIT ?)"
        " SELECT text FROM records WHERE n IN (SELECT n FROM recent WHERE source = 'agent' AND kind = 'message'"
        " AND n > (SELECT coalesce(max(n), 0) FROM recent WHERE origin = ? AND source <> 'tool'))"
        " ORDER BY n DESC LIMIT ?"
    )
    return [text for (text,) in reversed(store.rows(sql, session, _LONGEST_TURN, hook_origin, MOST_PARTS))]


def last_event(store: Store, session: str | None = None) -> int | None:
    """When a hook last reported, of one session or of any."""
    sql = "SELECT max(at) FROM hook_events"
    found = store.rows(sql) if session is None else store.rows(f"{sql} WHERE conversation = ?", key_of(session))
    at: int | None = found[0][0]
    return at


def prune(store: Store, before: int) -> None:
    """Drop what is known of sessions and files that have not come up since `before`."""
    ended = "SELECT conversation FROM hook_events GROUP BY conversation HAVING max(at) < ?"
    with store.writing():
        store.run(f"DELETE FROM hook_events WHERE conversation IN ({ended})", before)
        store.run("DELETE FROM hook_files WHERE named_at < ?", before)


def follow(store: Store, path: str, scope: str, at: int) -> None:
    """Start, or go on, following a file. One that now belongs to another project is imported anew."""
    store.run(
        "INSERT INTO hook_files VALUES (?, ?, ?, '') ON CONFLICT (path) DO UPDATE SET named_at = excluded.named_at,"
        " scope = excluded.scope,"
        " stamp = CASE WHEN hook_files.scope = excluded.scope THEN hook_files.stamp ELSE '' END",
        *(path, scope, at),
    )


def followed(store: Store, since: int) -> list[Followed]:
    """The files named since an instant, and older ones that were never imported; the last named first."""
    sql = "SELECT path, scope, stamp FROM hook_files WHERE named_at >= ? OR stamp = '' ORDER BY named_at DESC"
    return [Followed(*row) for row in store.rows(sql, since)]


def unfollow(store: Store, paths: Iterable[str]) -> None:
    """Stop following files. What was imported from them stays."""
    store.run("DELETE FROM hook_files WHERE path IN ?", list(paths))


def set_stamp(store: Store, path: str, stamp: str) -> None:
    """Note the state in which a file was imported."""
    store.run("UPDATE hook_files SET stamp = ? WHERE path = ?", stamp, path)
