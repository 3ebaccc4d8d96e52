"""What a process keeps in memory of every passage: 75 bytes, enough to filter them and to scan their vectors."""

import struct
import threading
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import StoreError
from erstwhile.store.protocol import Posting, View
from erstwhile.store.shortlist import SIGN_BYTES, signs
from erstwhile.store.sqlite.database import Database

_HEAD = struct.Struct("<qqiiH?")
_HEAD_FIELDS = [("id", "<i8"), ("at", "<i8"), ("voice", "<i4"), ("digest", "<i4"), ("length", "<u2"), ("encoded", "?")]
_SKETCH = np.dtype([*_HEAD_FIELDS, ("signs", "u1", (SIGN_BYTES,))])
_NAMES = _SKETCH.names or ()
_LOAD_ROWS = 100_000
# Joined by SQLite, which is four times quicker than making a tuple of each row.
_NEXT_SKETCHES = """
    SELECT count(*), max(n), CAST(group_concat(sketch, '') AS BLOB)
    FROM (SELECT n, sketch FROM sketches WHERE n > ? ORDER BY n LIMIT ?)
"""
_CACHED_POSTINGS = 40_000_000

Rows = NDArray[np.signedinteger[Any]]
Shelved = tuple[int, tuple[int, ...]]
"""A term, and the shelves on which it was looked up."""


def sketch(posting: Posting) -> bytes:
    """One passage's row in the `sketches` table."""
    head = _HEAD.pack(posting.id, posting.at, posting.voice, posting.digest, posting.length, bool(posting.vector))
    return head + (signs(np.frombuffer(posting.vector, np.int8)) if posting.vector else bytes(SIGN_BYTES))


def notice_of_erasure(posting: Posting) -> bytes:
    """The row that tells every process that a passage is gone: its id, negated, and nothing else of it."""
    return sketch(Posting(-posting.id, 0, 0, 0, 0, (), None))


class Sight(NamedTuple):
    """Which rows a view sees, or None for all of them, and the shelves of the keyword index that they are on."""

    mask: NDArray[np.bool_] | None
    shelves: tuple[int, ...]


class PostingCache:
    """Recently used posting lists as row numbers, each with how many rows existed when it was read."""

    def __init__(self) -> None:
        self._lists: OrderedDict[Shelved, tuple[Rows, int]] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def get(self, term: Shelved) -> tuple[Rows, int]:
        """What is known of a term's list, which may be nothing."""
        with self._lock:
            if term not in self._lists:
                return np.zeros(0, np.int32), 0
            self._lists.move_to_end(term)
            return self._lists[term]

    def put(self, term: Shelved, rows: Rows, covered: int) -> None:
        """Keep a list, dropping those unused for longest to make room."""
        overhead = 100
        with self._lock:
            if term in self._lists:
                self._weight -= len(self._lists.pop(term)[0]) + overhead
            self._lists[term] = rows, covered
            self._weight += len(rows) + overhead
            while self._weight > _CACHED_POSTINGS:
                self._weight -= len(self._lists.popitem(last=False)[1][0]) + overhead


def _columns(capacity: int) -> dict[str, np.ndarray]:
    return {name: np.zeros((capacity, *_SKETCH[name].shape), _SKETCH[name].base) for name in _NAMES}


@dataclass(frozen=True)
class Snapshot:
    """The sketches of one edition of the store, by rising passage id. Later editions share its buffers."""

    generation: int = -1
    edition: int = -1
    refilled: int = -1
    """The edition before which the passages were not simply the first so many of these."""
    erased: Rows = field(default_factory=lambda: np.zeros(0, np.intp))
    """The rows of passages that have gone since they were loaded."""
    last_sketch: int = 0
    count: int = 0
    newest: int = -(2**63)
    buffers: dict[str, np.ndarray] = field(default_factory=lambda: _columns(0))
    postings: PostingCache = field(default_factory=PostingCache)
    sights: dict[View, Sight] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.buffers[name][: self.count]

    def has_room_for(self, ids: np.ndarray) -> bool:
        """Whether each passage is known or comes last. A repair may put one back between others."""
        early = ids[ids <= self["id"][-1]] if self.count else ids[:0]
        return bool(np.array_equal(self["id"][np.searchsorted(self["id"], early)], early))

    def without(self, ids: np.ndarray) -> "Snapshot":
        """This snapshot with some passages marked as erased. Those that it never had are passed over."""
        first, after = (np.searchsorted(self["id"], ids, side) for side in ("left", "right"))
        return replace(self, erased=np.concatenate([self.erased, first[first < after]]))

    def with_sketches(self, sketches: np.ndarray) -> "Snapshot":
        """This snapshot with new passages appended, and known ones given their new vectors."""
        sketches = sketches[np.argsort(sketches["id"], kind="stable")]
        known = int(np.searchsorted(sketches["id"], self["id"][-1], "right")) if self.count else 0
        rows = np.searchsorted(self["id"], sketches["id"][:known])
        count, buffers = self.count + len(sketches) - known, self.buffers
        if count > len(buffers["id"]):
            buffers = _columns(count + count // 8 + 1024)
            for name in _NAMES:
                buffers[name][: self.count] = self[name]
        for name in _NAMES:
            buffers[name][rows] = sketches[name][:known]
            buffers[name][self.count : count] = sketches[name][known:]
        return replace(self, count=count, buffers=buffers, newest=int(sketches["at"].max(initial=self.newest)))


class Resident:
    """Keeps a snapshot level with the file, reading only what other writers have added since."""

    def __init__(self, database: Database, start: Snapshot | None = None) -> None:
        self._database = database
        self._snapshot = start or Snapshot()
        self._lock = threading.Lock()

    def fork(self) -> "Resident":
        """A copy that can run ahead without affecting this one."""
        with self._lock:
            buffers = {name: self._snapshot[name].copy() for name in _NAMES}
            return Resident(
                self._database, replace(self._snapshot, buffers=buffers, postings=PostingCache(), sights={})
            )

    def snapshot(self) -> Snapshot:
        """The sketches as the calling thread's transaction sees them."""
        counters = dict(self._database.rows("SELECT name, value FROM counters"))
        generation, edition = counters["generation"], counters["edition"]
        with self._lock:
            held = self._snapshot
            if edition == held.edition:
                return held
            follows = generation == held.generation
            if follows and held.refilled <= edition < held.edition:
                return self._earlier(held)
            start = held if follows and edition > held.edition else Snapshot(generation=generation)
            loaded = replace(self._load(start, edition), edition=edition, sights={})
            if edition > held.edition:
                self._snapshot = loaded
            return loaded

    def _earlier(self, held: Snapshot) -> Snapshot:
        """Another thread has already loaded a later edition than this transaction sees."""
        last = self._database.rows("SELECT coalesce(max(passage), 0) FROM sketches")[0][0]
        count = int(np.searchsorted(held["id"], last, "right"))
        return replace(held, count=count, erased=held.erased[held.erased < count], sights={})

    def _load(self, snapshot: Snapshot, edition: int) -> Snapshot:
        chunks, last = [], snapshot.last_sketch
        while (found := self._database.rows(_NEXT_SKETCHES, last, _LOAD_ROWS)[0])[0]:
            count, last, joined = found
            if len(joined) != count * _SKETCH.itemsize:
                raise StoreError(f"{self._database.location}: an index is damaged; run `erstwhile doctor --repair`")
            chunks.append(joined)
        if not chunks:
            return snapshot
        sketches = np.frombuffer(b"".join(chunks), _SKETCH)
        chunks.clear()
        if (notices := sketches["id"] < 0).any():
            snapshot = replace(snapshot.without(-sketches["id"][notices]), refilled=edition)
            sketches = sketches[~notices]
        if not snapshot.has_room_for(sketches["id"]):
            return self._load(Snapshot(generation=snapshot.generation, refilled=edition), edition)
        return replace(snapshot.with_sketches(sketches), last_sketch=last)
