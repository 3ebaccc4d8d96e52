"""Candidate search over one view of a SQLite store."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import simsimd
from numpy.typing import NDArray

from erstwhile.store import passages, records, shortlist
from erstwhile.store.protocol import PASSAGE_BITS, Ids, Period, Store, Vector, View
from erstwhile.store.sqlite.resident import Rows, Sight, Snapshot
from erstwhile.store.sqlite.shelves import Shelves, token

_CACHED_SIGHTS = 16
_FEW = 500
_ROWS_PER_THREAD = 250_000
_MOST_THREADS = 4


class SqliteSearch:
    """See `store.protocol.Search`. Rows are positions in the snapshot; ids are the passages' own."""

    def __init__(self, store: Store, snapshot: Snapshot, shelving: Shelves, view: View) -> None:
        self._store = store
        self._snapshot = snapshot
        self._ids: Ids = snapshot["id"]
        self._lists: dict[int, Rows] = {}
        self._periods: dict[Period, Rows] = {}
        self._distances: tuple[bytes, np.ndarray] | None = None
        self._shelving = shelving
        self._mask, self._shelves = self._cached_sight(view)
        self.size = snapshot.count if self._mask is None else int(np.count_nonzero(self._mask))

    def frequencies(self, terms: Sequence[int]) -> list[int]:
        return [len(self._holding(term)) for term in terms]

    def holding(self, terms: Sequence[int], limit: int) -> list[Ids]:
        return [self._ids[self._holding(term)[: -limit - 1 : -1]] for term in terms]

    def rare(self, terms: Sequence[int], most: int) -> list[Ids]:
        return [self._ids[self._few_holding(term, most)[::-1]] for term in terms]

    def matching(self, terms: Sequence[int], weights: Sequence[float], limit: int, within: Period | None = None) -> Ids:
        totals = np.zeros(len(self._ids), np.float32)
        for term, weight in zip(terms, weights, strict=True):
            totals[self._holding(term)] += weight
        inside = self._during(within) if within else None
        rows = np.flatnonzero(totals > 0) if inside is None else inside[totals[inside] > 0]
        lengths = self._snapshot["length"][rows]
        costs = -totals[rows] / (np.float32(shortlist.LENGTH_OFFSET) + lengths)
        return self._ids.take(self._least(rows, costs, limit))

    def nearest(self, vector: Vector, limit: int, within: Period | None = None) -> Ids:
        rows = self._during(within) if within else self._visible()
        if not len(self._ids) or (rows is not None and not len(rows)):
            return self._ids[:0]
        # Three sieves, each finer and dearer: bits against bits, bits against the vector, then whole vectors.
        distances = self._hamming(vector, rows)
        take, wanted = shortlist.long_length(limit, len(distances)), shortlist.length(limit, len(distances))
        while True:
            places = np.flatnonzero(distances <= _bound(distances, take))
            near = places if rows is None else rows[places]
            near = near[self._snapshot["encoded"][near]]
            if not len(near):
                return self._ids[:0]
            costs = -shortlist.lean(vector, self._snapshot["signs"].take(near, 0))
            closest = self._least(near, costs, wanted, shortlist.COPIES_SHORTLISTED)
            if len(closest) >= wanted or len(places) == len(distances):
                return shortlist.rescored(self._store, vector, self._ids[closest].tolist(), limit)
            take = 8 * max(take, len(places))

    def latest(self, limit: int, within: Period | None = None) -> Ids:
        rows = self._during(within) if within else self._visible()
        at = self._snapshot["at"]
        return self._ids.take(self._least(rows, -(at if rows is None else at[rows]), limit))

    def _hamming(self, vector: Vector, rows: Rows | None) -> np.ndarray:
        query, bits = shortlist.signs(vector), self._snapshot["signs"]
        encoded = self._snapshot["encoded"]
        if rows is not None and len(rows) < len(bits) // 4:
            return _distances(query, bits.take(rows, 0), encoded[rows])
        if not self._distances or self._distances[0] != query:
            self._distances = query, _distances(query, bits, encoded)
        return self._distances[1] if rows is None else self._distances[1][rows]

    def _least(self, rows: Rows | None, costs: np.ndarray, limit: int, copies: int = shortlist.COPIES) -> np.ndarray:
        """The `limit` rows of least cost, passing over surplus copies of one text. None stands for every row."""
        take = 2 * limit
        while True:
            places = np.flatnonzero(costs <= _bound(costs, take))
            chosen = places if rows is None else rows[places]
            chosen = chosen[np.lexsort((-chosen, -self._snapshot["at"][chosen], costs[places]))]
            chosen = chosen[shortlist.copy_numbers(self._snapshot["digest"][chosen]) < copies]
            if len(chosen) >= limit or len(places) == len(costs):
                return chosen[:limit]
            take = 8 * max(take, len(places))

    def _holding(self, term: int) -> Rows:
        if term not in self._lists:
            self._lists[term] = self._masked(self._listed(term))
        return self._lists[term]

    def _few_holding(self, term: int, most: int) -> Rows:
        """The visible rows that hold a term, or none if the start of its list shows that they are over `most`."""
        glance = 2 * (most + 1) * len(self._ids) // max(self.size, 1) + 1
        rows = self._masked(start := self._listed(term, glance)[:glance])
        if len(rows) <= most and len(start) == glance:
            rows = self._holding(term)
        return rows if len(rows) <= most else rows[:0]

    def _listed(self, term: int, least: int | None = None) -> Rows:
        """A term's rows, visible or not: all of them, or at least the first `least`."""
        rows, covered = self._snapshot.postings.get((term, self._shelves))
        count = len(self._ids)
        if covered < count and not (least and len(rows) >= least):
            source = "postings WHERE postings MATCH ? AND rowid > ?"
            if least:
                source = f"(SELECT rowid AS rowid FROM {source} ORDER BY rowid LIMIT {least})"
            after = int(self._ids[covered - 1]) if covered else 0
            sought = " OR ".join(str(token(term, shelf)) for shelf in self._shelves_from(covered))
            listed = sought and self._store.rows(f"SELECT group_concat(rowid, ' ') FROM {source}", sought, after)[0][0]
            added = np.searchsorted(self._ids, np.fromstring(listed, np.int64, sep=" ")) if listed else rows[:0]
            rows = np.concatenate([rows, added], dtype=np.int32) if listed else rows
            self._snapshot.postings.put(
                (term, self._shelves), rows, int(rows[-1]) + 1 if len(added) == least else count
            )
        return rows[rows < count] if covered > count else rows

    def _shelves_from(self, row: int) -> Sequence[int]:
        """Those of the view's shelves that the rows from this one on may be on."""
        voices = self._snapshot["voice"][row:]
        if len(self._shelves) == 1 or len(voices) > _FEW:
            return self._shelves
        return [shelf for shelf in self._shelving.of(voices.tolist()) if shelf in self._shelves]

    def _masked(self, rows: Rows) -> Rows:
        return rows if self._mask is None else rows[self._mask[rows]]

    def _visible(self) -> Rows | None:
        return None if self._mask is None else np.flatnonzero(self._mask)

    def _during(self, period: Period) -> Rows:
        if period not in self._periods:
            at = self._snapshot["at"]
            inside = (at >= period.start) & (at < period.end)
            for term in period.terms:
                inside[self._holding(term)] = True
            self._periods[period] = np.flatnonzero(inside if self._mask is None else inside & self._mask)
        return self._periods[period]

    def _cached_sight(self, view: View) -> Sight:
        sights, lasting = self._snapshot.sights, view
        is_late = view.now is not None and view.now >= self._snapshot.newest
        if is_late and not self._store.rows("SELECT 1 FROM retirements LIMIT 1"):
            lasting = replace(view, now=2**63 - 1)  # every later `now` sees the same rows
        if (sight := sights.get(lasting)) is None:
            if len(sights) >= _CACHED_SIGHTS:
                sights.clear()
            sights[lasting] = sight = self._sight(view)
        return sight

    def _sight(self, view: View) -> Sight:
        mask = np.ones(len(self._ids), np.bool_)
        mask[self._snapshot.erased] = False
        if view.now is not None and view.now < self._snapshot.newest:
            mask &= self._snapshot["at"] <= view.now
        if view.scope or view.speakers or view.sources or view.kinds:
            heard = passages.voices(self._store, view.scope, None)
            wanted = np.zeros(max(heard, default=0) + 2, np.bool_)  # the last stands for every higher number
            wanted[[n for n, voice in heard.items() if voice.passes(view)]] = True
            mask &= wanted.take(self._snapshot["voice"], mode="clip")
            shelves = self._shelving.of(heard)
        else:
            shelves = self._shelving.through(self._store.rows("SELECT coalesce(max(n), 0) FROM voices")[0][0])
        if view.sessions:
            # Many scopes may use one session's name.
            among, values = ("n IN ?", [few]) if (few := self._few_records(mask)) is not None else ("1 = 1", [])
            found = self._store.rows(f"SELECT n FROM records WHERE {among} AND session IN ?", *values, [*view.sessions])
            mask &= self._of_records([n for (n,) in found])
        if view.where:
            mask &= self._of_records(view.where.numbers(self._store, records.selection(view.scope)))
        if retired := records.retired(self._store, view.now, self._few_records(mask)):
            mask &= ~self._of_records(list(retired))
        return Sight(None if mask.all() else mask, shelves)

    def _few_records(self, mask: NDArray[np.bool_]) -> list[int] | None:
        """The records in a mask, if they are so few that asking about each beats asking about the whole store."""
        return (self._ids[mask] >> PASSAGE_BITS).tolist() if np.count_nonzero(mask) <= _FEW else None

    def _of_records(self, numbers: list[int]) -> NDArray[np.bool_]:
        """Which rows are passages of these records."""
        marked, wanted = np.zeros(len(self._ids), np.bool_), np.array(numbers, np.int64)
        starts, stops = (np.searchsorted(self._ids, bound << PASSAGE_BITS) for bound in (wanted, wanted + 1))
        counts = stops - starts
        marked[np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())] = True
        return marked


def _distances(query: bytes, bits: np.ndarray, encoded: np.ndarray) -> np.ndarray:
    row = np.frombuffer(query, np.uint8)[None]

    def scan(part: np.ndarray) -> np.ndarray:
        return np.asarray(simsimd.cdist(row, part, metric="hamming", dtype="bin8", out_dtype="float32")).ravel()

    threads = min(len(bits) // _ROWS_PER_THREAD, os.cpu_count() or 1, _MOST_THREADS)
    if threads > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            distances = np.concatenate(list(pool.map(scan, np.array_split(bits, threads))))
    else:
        distances = scan(bits)
    return distances if encoded.all() else np.where(encoded, distances, np.float32(8 * len(query)))


def _bound(costs: np.ndarray, take: int) -> float:
    """A cost that about `take` rows stay within. In a long array a regular sample finds one sooner."""
    if take >= len(costs):
        return np.inf
    stride = 16 if len(costs) > 64 * take and take >= 64 else 1
    sample = costs[::stride]
    place = take // stride + (4 if stride > 1 else 0)
    bound: float = np.partition(sample, place)[place]
    return bound
