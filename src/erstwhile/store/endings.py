"""Records that ended with nothing in the store to replace them."""

from collections.abc import Sequence

from erstwhile.store import state
from erstwhile.store.protocol import Store

Ending = tuple[int, int, int]
"""A record's number, the said time from which its end is known, and when it stopped holding in the world."""

_SOONER = "{0} = CASE WHEN excluded.{0} < endings.{0} THEN excluded.{0} ELSE endings.{0} END"
_ADD = (
    "INSERT INTO endings (record, at, effective) VALUES (?, ?, ?)"
    f" ON CONFLICT (record) DO UPDATE SET {_SOONER.format('at')}, {_SOONER.format('effective')}"
    " WHERE excluded.at < endings.at OR excluded.effective < endings.effective"
)


def add(store: Store, endings: Sequence[Ending]) -> None:
    """Save endings. A record that ends twice keeps the sooner time on each clock."""
    if endings:
        with store.writing():
            store.run_many(_ADD, endings)
            state.mark_changed(store)


def hand_on(store: Store, old: int, new: int) -> None:
    """Give one record the ending of another, if that has one."""
    rows = store.rows("SELECT at, effective FROM endings WHERE record = ?", old)
    add(store, [(new, at, effective) for at, effective in rows])


def known(store: Store, numbers: Sequence[int], now: int | None) -> dict[int, int]:
    """When each of these records stopped holding, for those whose end had been said by `now`."""
    rows = store.rows("SELECT record, at, effective FROM endings WHERE record IN ?", list(numbers))
    return {number: effective for number, at, effective in rows if now is None or at <= now}
