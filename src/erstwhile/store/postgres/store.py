"""The store protocol on PostgreSQL: a GIN index holds the terms, and an HNSW index the sign bits of the vectors."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from erstwhile.errors import StoreError
from erstwhile.store.postgres import lexemes, schema
from erstwhile.store.postgres.database import WRITE_WAIT, Database
from erstwhile.store.postgres.search import PostgresSearch
from erstwhile.store.protocol import PASSAGE_BITS, Posting, Search, View
from erstwhile.store.shortlist import signs

_INDEXES = ("postings", "posting_sample", "sketches")
_OLDER_TRANSACTIONS = """
    SELECT 1 FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker'
    AND (age(backend_xid) > age($1::xid) OR (datname = current_database() AND age(backend_xmin) > age($1::xid)))
"""


class PostgresStore(Database):
    """See `store.protocol.Store`."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        try:
            schema.migrate(self)
            self.migrated = True
        except BaseException:
            self.close()
            raise

    def add_postings(self, postings: Sequence[Posting]) -> None:
        lines = [f"{_head(posting)}\t{posting.length}\t{lexemes.document(posting)}" for posting in postings]
        self.copy_in("postings", lines)
        self.copy_in("posting_sample", [line for line, p in zip(lines, postings, strict=True) if lexemes.sampled(p)])
        self._add_sketches(postings)
        self._tally(Counter(posting.voice for posting in postings))

    def set_vectors(self, postings: Sequence[Posting]) -> None:
        self.run("DELETE FROM sketches WHERE id IN ?", [posting.id for posting in postings])
        self._add_sketches(postings)

    def drop_postings(self, postings: Sequence[Posting] | None) -> None:
        if postings is None:
            # Not TRUNCATE, which would block readers and empty their snapshots.
            for table in (*_INDEXES, "tallies"):
                self.run(f"DELETE FROM {table}")
            return
        ids = [posting.id for posting in postings]
        gone = Counter(voice for (voice,) in self.rows("SELECT voice FROM postings WHERE id IN ?", ids))
        for table in _INDEXES:
            self.run(f"DELETE FROM {table} WHERE id IN ?", ids)
        self._tally({voice: -count for voice, count in gone.items()})
        self.run("DELETE FROM tallies WHERE voice IN ? AND passages = 0", list(gone))

    def erase_postings(self, postings: Sequence[Posting]) -> None:
        self.drop_postings(postings)

    def search(self, view: View) -> Search:
        return PostgresSearch(self, view)

    def scrub(self) -> None:
        query = f"SELECT c.relname, pg_has_role(c.relowner, 'USAGE'), pg_relation_size(c.oid) FROM {schema.OWN_TABLES}"
        tables = self.rows(query, self.schema)
        if not all(owned for _, owned, _ in tables):
            raise StoreError(f"{self.location}: the rows are deleted, but only the tables' owner can erase their bytes")
        self._outlast_older_transactions()
        for table, _, size in tables:
            # Rewriting `sketches`, which holds no text, would rebuild the HNSW graph with every reader waiting.
            if size:
                self.vacuum(table, full=table != "sketches")

    def _outlast_older_transactions(self) -> None:
        """A rewrite keeps every deleted row that a running transaction might still see."""
        ((present,),) = self.rows("SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text")
        deadline = time.monotonic() + WRITE_WAIT
        while self.rows_once(_OLDER_TRANSACTIONS, present):
            if time.monotonic() > deadline:
                raise StoreError(f"{self.location}: a long transaction keeps deleted text on the disk; try again")
            time.sleep(0.05)

    def _add_sketches(self, postings: Sequence[Posting]) -> None:
        lines = [f"{_head(p)}\tx{signs(np.frombuffer(p.vector, np.int8)).hex()}" for p in postings if p.vector]
        self.copy_in("sketches", lines)

    def _tally(self, changes: dict[int, int]) -> None:
        self.run_many(
            "INSERT INTO tallies VALUES (?, ?)"
            " ON CONFLICT (voice) DO UPDATE SET passages = tallies.passages + excluded.passages",
            changes.items(),
        )


def _head(posting: Posting) -> str:
    return f"{posting.id}\t{posting.id >> PASSAGE_BITS}\t{posting.at}\t{posting.voice}\t{posting.digest}"
