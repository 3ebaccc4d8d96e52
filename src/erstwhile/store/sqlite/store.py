"""The store protocol on SQLite: FTS5 holds the posting lists, and each process scans sketches in memory."""

import time
from collections.abc import Sequence
from functools import cached_property

from erstwhile.errors import StoreError
from erstwhile.store import state
from erstwhile.store.protocol import Posting, Search, View
from erstwhile.store.sqlite.database import WRITE_WAIT, Database
from erstwhile.store.sqlite.resident import Resident, notice_of_erasure, sketch
from erstwhile.store.sqlite.search import SqliteSearch
from erstwhile.store.sqlite.shelves import Shelves

_REWRITE_DUE = "rewrite_due"
_EDITION = "SELECT value FROM counters WHERE name = 'edition'"
_MOST_ERASED = 20_000
"""Processes keep an erased passage's sketch and pass over it. After this many, they load the others afresh."""


class SqliteStore(Database):
    """See `store.protocol.Store`."""

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._resident = Resident(self)

    @cached_property
    def shelves(self) -> Shelves:
        """Where each passage's postings are."""
        return Shelves(state.counters(self)["unshelved_voices"])

    def add_postings(self, postings: Sequence[Posting]) -> None:
        self.run_many("INSERT INTO postings (rowid, terms) VALUES (?, ?)", self._documents(postings))
        self.set_vectors(postings)

    def set_vectors(self, postings: Sequence[Posting]) -> None:
        rows = [(posting.id, sketch(posting)) for posting in postings]
        self.run_many("INSERT OR REPLACE INTO sketches (passage, sketch) VALUES (?, ?)", rows)

    def drop_postings(self, postings: Sequence[Posting] | None) -> None:
        if postings is None:
            self.run("INSERT INTO postings (postings) VALUES ('delete-all')")
            self.run("DELETE FROM sketches")
        else:
            self._delete(postings, in_place=False)
            # A value that it has not had before, so that a rewrite which is under way does not take this for done.
            self.run("UPDATE counters SET value = ? WHERE name = ?", state.advance(self, "edition") + 1, _REWRITE_DUE)

    def erase_postings(self, postings: Sequence[Posting]) -> None:
        self._delete(postings, in_place=not state.counters(self)[_REWRITE_DUE])
        notices = [(-posting.id, notice_of_erasure(posting)) for posting in postings]
        self.run_many("INSERT OR REPLACE INTO sketches (passage, sketch) VALUES (?, ?)", notices)
        if self.rows("SELECT count(*) FROM sketches WHERE passage < 0")[0][0] > _MOST_ERASED:
            self.run("DELETE FROM sketches WHERE passage < 0")
            state.advance(self, "generation")

    def search(self, view: View) -> Search:
        # What a write has added may be rolled back, so it must not reach the copy that other threads share.
        resident = self._resident.fork() if self._has_uncommitted_edition() else self._resident
        return SqliteSearch(self, resident.snapshot(), self.shelves, view)

    def scrub(self) -> None:
        """`secure_delete` has zeroed the rows in their pages, so as a rule only the log still holds them."""
        if due := state.counters(self)[_REWRITE_DUE]:
            self.run("INSERT INTO postings (postings) VALUES ('optimize')")
            self.maintain("VACUUM")
            self.run("UPDATE counters SET value = 0 WHERE name = ? AND value = ?", _REWRITE_DUE, due)
        deadline = time.monotonic() + WRITE_WAIT
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(f"{self.location}: a long read keeps deleted text in the write-ahead log; try again")
            time.sleep(0.05)

    def _delete(self, postings: Sequence[Posting], *, in_place: bool) -> None:
        """The other way is quicker, but only adds a note of each posting, and both stay until the index is merged."""
        self.run("INSERT INTO postings (postings, rank) VALUES ('secure-delete', ?)", int(in_place))
        documents = self._documents(postings)
        self.run_many("INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?, ?)", documents)
        self.run("DELETE FROM sketches WHERE passage IN ?", [posting.id for posting in postings])

    def _documents(self, postings: Sequence[Posting]) -> list[tuple[int, str]]:
        return [(posting.id, " ".join(map(str, self.shelves.tokens(posting)))) for posting in postings]

    def _has_uncommitted_edition(self) -> bool:
        if not self.in_write:
            return False
        with self.connection(fresh=True) as outside:
            return bool(outside.execute(_EDITION).fetchall() != self.rows(_EDITION))
