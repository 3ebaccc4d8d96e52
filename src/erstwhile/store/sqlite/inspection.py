"""Check a SQLite store's file and search indexes."""

from collections.abc import Iterable, Sequence

from erstwhile.store.protocol import Posting
from erstwhile.store.sqlite.database import Database
from erstwhile.store.sqlite.resident import sketch
from erstwhile.store.sqlite.store import SqliteStore

_PRIME = 2**31 - 1


def file_faults(database: Database) -> list[str]:
    """What SQLite finds wrong with the file. The keyword index is left to `index_faults`, since it can be rebuilt."""
    faults = database.faults("integrity_check")
    dangling = {table for table, *_ in database.rows("PRAGMA foreign_key_check")} if not faults else set()
    return faults + [f"{table} has rows that belong to nothing" for table in sorted(dangling)]


def index_faults(database: SqliteStore, pages: Iterable[Sequence[Posting]]) -> list[str]:
    """How the search indexes differ from the postings that they should hold. Call it inside `reading`."""
    passages = wrong = terms = checksum = 0
    for page in pages:
        held = dict(database.rows("SELECT passage, sketch FROM sketches WHERE passage IN ?", [one.id for one in page]))
        wrong += sum(held.get(one.id) != sketch(one) for one in page)
        passages += len(page)
        terms += sum(len(one.terms) for one in page)
        checksum += sum(one.id % _PRIME * term % _PRIME for one in page for term in database.shelves.tokens(one))
    wrong = wrong or abs(database.rows("SELECT count(*) FROM sketches WHERE passage > 0")[0][0] - passages)
    faults = [f"the vector index is wrong for {wrong:,} passages"] if wrong else []
    # The index is ordered by term and the passages by id, so the two are compared by a sum that ignores order.
    database.rows("CREATE VIRTUAL TABLE IF NOT EXISTS temp.instances USING fts5vocab(main, postings, instance)")
    found = database.rows(f"SELECT count(*), sum(doc % {_PRIME} * (term % {_PRIME}) % {_PRIME}) FROM temp.instances")[0]
    if (found[0], found[1] or 0) != (terms, checksum):
        faults.append(f"the keyword index has {found[0]:,} terms, which are not the {terms:,} of the passages")
    return faults
