"""What a database must offer. Everything else in this package is SQL that runs unchanged on any of them."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from erstwhile.store.where import Where

if TYPE_CHECKING:
    from erstwhile.store.clock import Clock

Ids = NDArray[np.int64]
Vector = NDArray[np.int8]

PASSAGE_BITS = 20
"""A passage's id is its record's number shifted left by this, plus its position in the record."""


@dataclass(frozen=True)
class View:
    """The part of a store that one read may see. Empty tuples do not filter."""

    scope: str = ""
    now: int | None = None
    speakers: tuple[str, ...] = ()
    """In case-folded form."""
    sources: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    where: Where = field(default_factory=Where)


@dataclass(frozen=True)
class Period:
    """Passages said from `start` until before `end`, and those that hold one of the date `terms`."""

    start: int
    end: int
    terms: tuple[int, ...] = ()


class Posting(NamedTuple):
    """What the search indexes need to know of one passage."""

    id: int
    at: int
    voice: int
    digest: int
    """The same for every passage of every record with the same text; fits a signed 32-bit column."""
    length: int
    terms: Sequence[int]
    """Distinct unsigned 32-bit keys."""
    vector: bytes | None
    """Signed bytes of one fixed length, or None until the passage is encoded."""


class Search(Protocol):
    """Finds candidate passages within one view, leaving out retired records.

    Ranked results come best first and hold at most a few passages of any one digest, the newest among equals,
    so that repeats of a text, or one huge record, cannot crowd out the rest.
    """

    @property
    def size(self) -> int:
        """How many passages the view holds."""

    def frequencies(self, terms: Sequence[int]) -> list[int]:
        """How many passages hold each term. Counts under 200 are exact; larger ones may be estimates."""

    def holding(self, terms: Sequence[int], limit: int) -> list[Ids]:
        """For each term, up to `limit` passages that hold it, last written first."""

    def rare(self, terms: Sequence[int], most: int) -> list[Ids]:
        """For each term, all its holders, last written first, or none if they are more than `most`."""

    def matching(self, terms: Sequence[int], weights: Sequence[float], limit: int, within: Period | None = None) -> Ids:
        """The passages with the greatest total weight of terms, shorter ones favoured."""

    def nearest(self, vector: Vector, limit: int, within: Period | None = None) -> Ids:
        """The encoded passages with the greatest dot product with `vector`."""

    def latest(self, limit: int, within: Period | None = None) -> Ids:
        """The passages said last."""


class Statements(Protocol):
    """Runs SQL. Statements take `?` parameters. A list parameter goes with `IN ?` and may be of any length."""

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of a query, as tuples."""

    def run(self, sql: str, *parameters: object) -> int:
        """Run a change, in a transaction of its own if none is open, and count the rows that it touched."""

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one change for each row of parameters."""


class Store(Statements, Protocol):
    """One database, safe to share between threads and across a fork. Every failure is a `StoreError`."""

    location: str
    """Where the store is, fit to show: it holds no password."""
    clock: "Clock"

    def reading(self) -> AbstractContextManager[None]:
        """Let this thread see one snapshot. It never waits for a writer, and may be nested in either kind."""

    def writing(self, wait: float | None = None) -> AbstractContextManager[None]:
        """Make this thread the only writer, waiting up to `wait` seconds; commit durably unless the block raises.

        A nested block joins the outer transaction.
        """

    def add_postings(self, postings: Sequence[Posting]) -> None:
        """Make passages, whose rows were just inserted, searchable."""

    def set_vectors(self, postings: Sequence[Posting]) -> None:
        """Tell the indexes that these passages' vectors were just set or cleared. Their `terms` are not read."""

    def drop_postings(self, postings: Sequence[Posting] | None) -> None:
        """Take passages, or with None all of them, out of the indexes before their rows are deleted."""

    def erase_postings(self, postings: Sequence[Posting]) -> None:
        """`drop_postings` for passages that will never come back, at a cost that depends on them alone."""

    def search(self, view: View) -> Search:
        """Open the indexes on `view`. Call and use it inside `reading`."""

    def scrub(self) -> None:
        """Leave nothing of deleted rows in free space or logs. Call it outside any transaction."""

    def close(self) -> None:
        """Release every connection."""
