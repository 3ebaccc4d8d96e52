"""Records that ended with nothing in the store to replace them."""

from collections.abc import Sequence

from erstwhile.store import state
from erstwhile.store.protocol import Store

Ending = tuple[int, int, int]
"""A record's number, the said time from which its end is known, and when it stopped holding in the world."""

_ADD = (
    "INSERT INTO endings (record, at, effective) VALUES (?, ?, ?) ON CONFLICT (record) DO UPDATE"
    " SET at = excluded.at, effective = excluded.effective"
    " WHERE (excluded.effective, excluded.at) < (endings.effective, endings.at)"
)


def add(store: Store, endings: Sequence[Ending]) -> None:
    """Save endings. A record that ends twice keeps the sooner end."""
    if endings:
        with store.writing():
            store.run_many(_ADD, endings)
            state.mark_changed(store)


def known(store: Store, numbers: Sequence[int], now: int | None) -> dict[int, int]:
    """When each of these records stopped holding, for those whose end had been said by `now`."""
    rows = store.rows("SELECT record, at, effective FROM endings WHERE record IN ?", list(numbers))
    return {number: effective for number, at, effective in rows if now is None or at <= now}
