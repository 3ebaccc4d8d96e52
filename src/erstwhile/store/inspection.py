"""Look for damage in either kind of store."""

from erstwhile.store import state, tables
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Store
from erstwhile.store.sqlite import SqliteStore
from erstwhile.store.sqlite import inspection as sqlite
from erstwhile.store.sqlite.database import Database


def file_faults(store: Store) -> list[str]:
    """Damage below the level of rows, which only a salvage gets round."""
    return sqlite.file_faults(store) if isinstance(store, Database) else []


def index_faults(store: Store) -> list[str]:
    """How the search indexes differ from the passages."""
    cards = tables.pages(store, "passages", ("id",), Card._fields)
    pages = ([Card._make(row).posting() for row in page] for page in cards)
    with store.reading():
        if isinstance(store, SqliteStore):
            return sqlite.index_faults(store, pages)
        from erstwhile.store.postgres import inspection as postgres

        return postgres.index_faults(store, pages)


def cards_of(store: Store, first: int, last: int) -> dict[int, Card]:
    """The cards of the records numbered from `first` to `last`, by id."""
    query = f"SELECT {', '.join(Card._fields)} FROM passages WHERE id >= ? AND id < ?"
    return {row[0]: Card._make(row) for row in store.rows(query, first << PASSAGE_BITS, (last + 1) << PASSAGE_BITS)}


def numbers_behind(store: Store) -> int:
    """How far the counter that numbers records is behind the highest number in use."""
    highest: int = store.rows("SELECT coalesce(max(n), 0) FROM records")[0][0]
    return max(0, highest - state.counters(store)["records"])
