"""Share out the records that wait for vectors, so that workers on any machine encode different ones.

The store remembers only the span of record numbers that has been handed out. Nothing is leased, so no clock is
trusted and a worker that dies holds nothing up: once all is handed out, whatever is left goes round again.
"""

from erstwhile.store import passages, state
from erstwhile.store.protocol import Store

_HANDED_OUT = "backlog_handed_out"
_BEYOND = "SELECT DISTINCT record FROM passages WHERE vector IS NULL AND record {} ? ORDER BY record DESC LIMIT ?"


def take(store: Store, limit: int) -> list[int]:
    """Up to `limit` waiting records, last written first, preferring those that no other worker has taken."""
    waiting = passages.unencoded(store, limit + 1)
    if len(waiting) <= limit:
        return waiting  # too few to be worth a write
    with store.writing():
        low, high = map(int, (state.setting(store, _HANDED_OUT) or "0 0").split())
        taken = [n for (n,) in store.rows(_BEYOND.format(">"), high, limit)]
        taken += [n for (n,) in store.rows(_BEYOND.format("<"), low, limit - len(taken))]
        if taken:
            span = taken[-1], max(high, taken[0])
        else:
            taken = waiting[:limit]
            span = taken[-1], taken[0]
        state.save_setting(store, _HANDED_OUT, f"{span[0]} {span[1]}")
    return taken


def bare_cards(store: Store, records: list[int]) -> list[passages.Card]:
    """Those cards of some records that have no vector."""
    found = store.rows("SELECT id FROM passages WHERE vector IS NULL AND record IN ?", records)
    return passages.by_ids(store, [id for (id,) in found])
