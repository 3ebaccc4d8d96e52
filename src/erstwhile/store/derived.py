"""Statements for rebuilding what is derived from the records."""

from collections import Counter

from erstwhile.store import state
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Store

_BEYOND_ALL = 2**63 - 1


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
