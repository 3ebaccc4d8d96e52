"""Consolidation's bookkeeping: how far it has read, which pairs wait, and what was already judged."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import links, records, state
from erstwhile.store.protocol import PASSAGE_BITS, Store
from erstwhile.types import present

PAIRING = "links"
"""The stage that looks for the pairs."""
_READER = "reader"
_GUESSED = 2
"""The promise of an earlier reader's link, above any cosine. It is queued before its passages are known."""


class Suspect(NamedTuple):
    """A pair that waits to be judged."""

    later: int
    earlier: int
    later_passage: int
    earlier_passage: int
    promise: float


class Verdict(NamedTuple):
    """The chance that one text ends a span of another. It goes when either of the records that it was made for does."""

    digest: int
    later: int
    earlier: int
    reader: str
    chance: float
    start: int
    stop: int
    expires: int | None


def bookmark(store: Store, stage: str) -> int:
    """The last record number that a stage has been through."""
    return int(store.rows("SELECT coalesce(max(reached), 0) FROM bookmarks WHERE stage = ?", stage)[0][0])


def set_bookmark(store: Store, stage: str, reached: int) -> None:
    """Move a stage's bookmark, inside a write. It never goes back, though two runs may overlap."""
    query = "INSERT INTO bookmarks VALUES (?, ?) ON CONFLICT (stage) DO UPDATE SET reached = excluded.reached"
    store.run(query, stage, max(reached, bookmark(store, stage)))


def unread(store: Store, after: int) -> tuple[int, int]:
    """How many records there are beyond number `after`, and the last one's number."""
    count, last = store.rows("SELECT count(*), max(n) FROM records WHERE n > ?", after)[0]
    return count, last or after


def enqueue(store: Store, suspects: Sequence[Suspect]) -> None:
    """Queue pairs, inside a write. Of two that join the same records, the first stays."""
    alive = _alive(store, [end for suspect in suspects for end in suspect[:2]])
    rows = [suspect for suspect in suspects if alive.issuperset(suspect[:2])]
    store.run_many(
        "INSERT INTO suspects VALUES (?, ?, ?, ?, ?) ON CONFLICT (later, earlier) DO UPDATE SET promise = 1,"
        " later_passage = excluded.later_passage, earlier_passage = excluded.earlier_passage"
        f" WHERE suspects.promise = {_GUESSED}",
        rows,
    )


def likeliest(store: Store, limit: int) -> list[Suspect]:
    """The waiting pairs with the most promise."""
    query = f"SELECT {', '.join(Suspect._fields)} FROM suspects ORDER BY promise DESC, later DESC, earlier LIMIT ?"
    return list(map(Suspect._make, store.rows(query, limit)))


def dequeue(store: Store, suspects: Sequence[Suspect]) -> None:
    """Take pairs out of the queue."""
    store.run_many("DELETE FROM suspects WHERE later = ? AND earlier = ?", [suspect[:2] for suspect in suspects])


def reconsider(store: Store) -> None:
    """Inside a write: drop the waiting pairs, which name passages, and have their records read again."""
    first = "(SELECT min(later) - 1 FROM suspects)"
    store.run(f"UPDATE bookmarks SET reached = {first} WHERE stage = ? AND reached > {first}", PAIRING)
    store.run("DELETE FROM suspects")


def adopt_reader(store: Store, fingerprint: str) -> None:
    """If another reader judged this store, or none, have every record read again, and its guesses first of all."""
    if state.setting(store, _READER) != fingerprint:
        with store.writing():
            state.save_setting(store, _READER, fingerprint)
            store.run("DELETE FROM verdicts WHERE reader <> ?", fingerprint)
            store.run("DELETE FROM bookmarks WHERE stage = ?", PAIRING)
            query = "SELECT later, earlier FROM links WHERE basis = ? AND kind <> ? AND review IS NULL"
            guesses = store.rows(query, links.NOTICED, links.CAUSED_BY)
            enqueue(store, [Suspect(a, b, a << PASSAGE_BITS, b << PASSAGE_BITS, _GUESSED) for a, b in guesses])


def waiting(store: Store) -> int:
    """How many pairs wait."""
    return int(store.rows("SELECT count(*) FROM suspects")[0][0])


def verdicts(store: Store, digests: Sequence[int]) -> dict[int, Verdict]:
    """The verdicts that exist for these hashes."""
    query = f"SELECT {', '.join(Verdict._fields)} FROM verdicts WHERE digest IN ?"
    return {row[0]: Verdict(*row) for row in store.rows(query, list(digests))}


def save_verdicts(store: Store, new: Sequence[Verdict]) -> None:
    """Keep verdicts until they expire, their records are forgotten or another reader starts."""
    with store.writing():
        store.run("DELETE FROM verdicts WHERE expires < ?", present())
        alive = _alive(store, [end for verdict in new for end in verdict[1:3]])
        rows = [verdict for verdict in new if alive.issuperset(verdict[1:3])]
        store.run_many("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def _alive(store: Store, numbers: Sequence[int]) -> set[int]:
    """Slow work is done without the lock, so a record may have been forgotten since it was read."""
    return set(records.ids_of(store, list(set(numbers))))
