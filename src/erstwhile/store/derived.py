"""Which analyser and encoder made the derived data, how far a rebuild has come, and the statements for one."""

from collections import Counter
from typing import NamedTuple

from erstwhile.store import ledger, passages, state
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Store

_BEYOND_ALL = 2**63 - 1
ANALYSER, _OUTDATED, _VECTORS, _ENCODING = _SETTINGS = "analyser", "outdated", "outdated_vectors", "encoding_again"


class Version(NamedTuple):
    """The state of a store's derived data."""

    analyser: str | None
    """The fingerprint of what made every passage that is not outdated. None in a store that has had no record."""
    outdated: int
    """The passages of the records up to this number are still to be made again."""
    vectors: bool
    """Their vectors are from another encoder."""
    encoding: bool
    """A rebuild has dropped vectors, and not all have been made again."""


def version(store: Store) -> Version:
    """How the derived data stands."""
    found = dict(store.rows("SELECT name, value FROM settings WHERE name IN ?", list(_SETTINGS)))
    return Version(found.get(ANALYSER), int(found.get(_OUTDATED, 0)), _VECTORS in found, _ENCODING in found)


def outdate(store: Store, analyser: str, *, vectors: bool = False) -> None:
    """Inside a write: have every passage, and with `vectors` every vector, made again."""
    state.save_setting(store, ANALYSER, analyser)
    if last := state.counters(store)["records"]:
        for name, value in {_OUTDATED: last, _ENCODING: 1, **({_VECTORS: 1} if vectors else {})}.items():
            state.save_setting(store, name, str(value))
        ledger.reconsider(store)
        state.advance(store, "generation")
        state.mark_changed(store)


def advance(store: Store, outdated: int) -> None:
    """Inside a write: note that only the records up to this number are still outdated."""
    if outdated:
        state.save_setting(store, _OUTDATED, str(outdated))
    else:
        store.run("DELETE FROM settings WHERE name IN ?", [_OUTDATED, _VECTORS])


def finish(store: Store) -> None:
    """Note that a rebuild is over, if nothing is left of it."""
    if version(store)[1:] == (0, False, True) and not passages.unencoded(store, 1):
        store.run("DELETE FROM settings WHERE name = ?", _ENCODING)


def vector_size(store: Store) -> int | None:
    """The length that the store's vectors have, going by most of the first few."""
    sizes = store.rows("SELECT length(vector) FROM passages WHERE vector IS NOT NULL LIMIT 101")
    return int(Counter(sizes).most_common(1)[0][0][0]) if sizes else None


def clear_indexes(store: Store) -> None:
    """Inside a write: empty the search indexes and the voices. The passages stay, for their vectors."""
    store.drop_postings(None)
    store.run("DELETE FROM voices")
    state.advance(store, "generation")
    state.mark_changed(store)


def take_cards(store: Store, after: int, last: int | None) -> list[Card]:
    """Delete and return the cards of the records numbered beyond `after`, up to `last`. The indexes are not told."""
    start = (after + 1) << PASSAGE_BITS if after else -_BEYOND_ALL
    stop = _BEYOND_ALL if last is None else (last + 1) << PASSAGE_BITS
    query = f"DELETE FROM passages WHERE id >= ? AND id < ? RETURNING {', '.join(Card._fields)}"
    return list(map(Card._make, store.rows(query, start, stop)))
