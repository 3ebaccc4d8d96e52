"""The candidates for one question as arrays, and how well each matches it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import simsimd

from erstwhile.index.cards import DATE, PROFILE, terms_of
from erstwhile.index.vectors import WORD_BYTES
from erstwhile.language.traits import TRAITS
from erstwhile.models.english import ENGLISH
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats
from erstwhile.store.passages import Card

FEW = 20
"""With fewer candidates than this, their average says little about what is ordinary."""
_K1, _B, _TYPICAL_LENGTH = 1.2, 0.5, 20
# What unrelated text scores, and how much more a full match does: these stand in where there are no vectors.
_CHANCE_COSINE, _MATCH_COSINE, _CHANCE_WORD, _MATCH_WORD = 0.1, 0.5, 0.15, 0.4


def _joined(blobs: Sequence[bytes], dtype: np.typing.DTypeLike) -> tuple[np.ndarray, np.ndarray]:
    """The items of all the blobs in one array, and the position of the blob that each came from."""
    items = np.frombuffer(b"".join(blobs), dtype)
    sizes = np.fromiter(map(len, blobs), np.intp, len(blobs)) // np.dtype(dtype).itemsize
    return items, np.repeat(np.arange(len(blobs)), sizes)


class Pool:
    """Cards, one to a row."""

    def __init__(self, cards: Sequence[Card]) -> None:
        self.cards = cards
        self.size = len(cards)
        columns = dict(zip(Card._fields, zip(*cards, strict=True), strict=True))
        self._columns = columns
        self.records = np.array(columns["record"], np.int64)
        self.at = np.array(columns["at"], np.int64)
        self.voices: Sequence[int] = columns["voice"]
        self.profile = np.frombuffer(b"".join(columns["profile"]), PROFILE)
        self.terms, self.term_rows = _joined(columns["terms"], np.uint32)
        self.lengths = np.bincount(self.term_rows, minlength=self.size).astype(np.float32)

    @cached_property
    def row_of(self) -> dict[int, int]:
        """Each record's row."""
        return {record: row for row, record in enumerate(self._columns["record"])}

    @cached_property
    def dates(self) -> tuple[np.ndarray, np.ndarray]:
        """Every date mentioned, and its row."""
        return _joined(self._columns["dates"], DATE)

    @cached_property
    def marks(self) -> tuple[np.ndarray, np.ndarray]:
        """Every term and mark, and its row."""
        marks, rows = _joined(self._columns["marks"], np.uint32)
        return np.concatenate([self.terms, marks]), np.concatenate([self.term_rows, rows])

    @cached_property
    def vectors(self) -> Floats | None:
        """Unit vectors, zero for a passage that has none; None if none has."""
        blobs = self._columns["vector"]
        blank = bytes(max(len(blob or b"") for blob in blobs))
        if not blank:
            return None
        stacked = np.frombuffer(b"".join([blob or blank for blob in blobs]), np.int8).reshape(self.size, -1)
        return unit(stacked.astype(np.float32))

    @cached_property
    def centred(self) -> tuple[Floats, Floats] | None:
        """The vectors less what all of them share, at unit length, and that centre. A few rows share little."""
        if self.vectors is None:
            return None
        centre = self.vectors.sum(0) / (self.size + FEW)
        return unit(self.vectors - centre), centre

    @cached_property
    def encoded(self) -> np.ndarray:
        """Which rows have vectors."""
        return np.array([blob is not None for blob in self._columns["vector"]])

    @cached_property
    def illegible(self) -> set[int]:
        """The records that the reader cannot read."""
        return set(self.records[self.profile["language"] != ENGLISH].tolist())

    def trait(self, name: str) -> np.ndarray:
        """One trait's count for each row."""
        return np.asarray(self.profile["traits"][:, TRAITS.index(name)])

    def terms_of(self, row: int) -> set[int]:
        """One row's terms."""
        return terms_of(self.cards[row])

    def spread(self, values: dict[int, float]) -> Floats:
        """Values by record as an array by row."""
        spread = np.zeros(self.size, np.float32)
        for record, value in values.items():
            if record in self.row_of:
                spread[self.row_of[record]] = value
        return spread

    def greatest(self, values: np.ndarray) -> Floats:
        """The greatest of a value over each row's dates."""
        best = np.zeros(self.size, np.float32)
        np.maximum.at(best, self.dates[1], values.astype(np.float32))
        return best

    def about(self, start: int, end: int) -> Floats:
        """How much of a date that each row mentions lies between two instants."""
        dates = self.dates[0]
        shared = np.minimum(dates["end"], end) - np.maximum(dates["start"], start)
        return self.greatest(np.maximum(shared, 0) / np.maximum(dates["end"] - dates["start"], 1))

    def said_in(self, start: int, end: int) -> np.ndarray:
        """Which rows were said between two instants."""
        return (self.at >= start) & (self.at < end)

    def counts(self, terms: Sequence[int] | np.ndarray) -> Floats:
        """How often each row holds each of some distinct terms or marks."""
        wanted = np.asarray(terms, np.uint32)
        if not len(wanted):
            return np.zeros((self.size, 0), np.float32)
        held, rows = self.marks
        sieve = np.zeros(4096, np.bool_)
        sieve[wanted & 4095] = True
        near = np.flatnonzero(sieve[held & 4095])
        order = np.argsort(wanted)
        columns = order[np.minimum(np.searchsorted(wanted[order], held[near]), len(wanted) - 1)]
        cells = (rows[near] * len(wanted) + columns)[wanted[columns] == held[near]]
        return np.bincount(cells, minlength=self.size * len(wanted)).reshape(self.size, -1).astype(np.float32)

    def word_matches(self, signs: np.ndarray) -> Floats:
        """For each row and each of some words, the likeness of the row's most similar word, from -1 to 1."""
        blobs = [blob or b"" for blob in self._columns["tokens"]]
        sizes = np.fromiter(map(len, blobs), np.intp, self.size) // WORD_BYTES
        best = np.zeros((self.size, len(signs)), np.float32)
        if len(signs) and sizes.any():
            held = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, WORD_BYTES)
            apart = np.asarray(simsimd.cdist(signs, held, metric="hamming", dtype="bin8", out_dtype="float32"))
            nearest = np.minimum.reduceat(apart, (np.cumsum(sizes) - sizes)[sizes > 0], axis=1)
            best[sizes > 0] = 1 - nearest.T / (4 * WORD_BYTES)
        return best


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length one along their last axis."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-6), np.float32)


def bm25(counts: Floats, lengths: Floats, weights: Floats) -> Floats:
    """Okapi BM25 (Robertson and Zaragoza, 2009), given the weights of the terms."""
    damping = _K1 * (1 - _B + _B * lengths / _TYPICAL_LENGTH)
    return np.asarray((counts * (_K1 + 1) / (counts + damping[:, None])) @ weights, np.float32)


def scaled(values: Floats) -> Floats:
    """Values as shares of the greatest."""
    return values / max(float(values.max()), 1e-6)


def emphasis(weights: Floats) -> Floats:
    """Weights that sum to one."""
    return weights / max(float(weights.sum()), 1e-6)


@dataclass(frozen=True)
class Match:
    """How well each row matches a probe. `counts` is by row and term; `held` and `likeness` by row and word."""

    counts: Floats
    held: Floats
    likeness: Floats
    bm25: Floats
    coverage: Floats
    cosine: Floats
    words: Floats

    @cached_property
    def topical(self) -> Floats:
        """A rough blend that needs no fitted weights. It picks the records that the later paths start from."""
        return np.asarray(0.35 * scaled(self.bm25) + self.cosine + 1.5 * self.words, np.float32)

    def rows(self, chosen: np.ndarray) -> "Match":
        """The match of some rows."""
        return Match(*(getattr(self, name)[chosen] for name in self.__dataclass_fields__))


def match(pool: Pool, probe: Probe, *, keywords: bool = True) -> Match:
    """Match by terms, by vector and word by word. Where vectors are lacking, the terms speak for them."""
    counts = pool.counts(probe.terms) * np.float32(keywords)
    held = np.minimum(np.minimum(counts, 1) @ probe.shares.T, 1)
    weights = emphasis(probe.word_weights)
    coverage = held @ weights
    cosine = _CHANCE_COSINE + _MATCH_COSINE * coverage
    if probe.vector is not None and pool.vectors is not None:
        cosine = np.where(pool.encoded, pool.vectors @ probe.vector, cosine)
    likeness = _CHANCE_WORD + _MATCH_WORD * held
    if probe.signs is not None:
        likeness = np.where(pool.encoded[:, None] & probe.legible, pool.word_matches(probe.signs), likeness)
    return Match(
        counts, held, likeness, bm25(counts, pool.lengths, probe.weights), coverage, cosine, likeness @ weights
    )
