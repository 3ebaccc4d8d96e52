"""Find, for a new passage, the few older ones that it could replace or be replaced by."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.index.vectors import quantised
from erstwhile.knowledge import pairs, statements, wording
from erstwhile.knowledge.pairs import Floats, Passage
from erstwhile.store import beliefs, facts, passages, records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, View
from erstwhile.store.records import Row
from erstwhile.types import Kind

LONGEST_NEWS = 2_000
"""Characters. Longer records are documents or pastes rather than somebody's news."""

_NEAREST, _MATCHING, _KEPT = 24, 8, 6
_CROWD = 7
_LEAST_COSINE = 0.2
_SMALL_STORE = 250
_RARE_TERMS = 4


class Pair(NamedTuple):
    """Two passages in world-time order, and the signals that the later replaces the earlier."""

    earlier: Passage
    later: Passage
    signals: list[float]


def probe_vectors(engine: Engine) -> Floats:
    """The vector of each attribute's probe, by the store's own encoder."""
    encoder = engine.encoder()
    name = f"probes {encoder.fingerprint}"
    if name not in engine.caches:
        engine.caches[name] = np.stack([encoded.vector for encoded in encoder.encode(wording.PROBES)])
    return np.asarray(engine.caches[name])


def is_conversation(row: Row) -> bool:
    """Whether a record is somebody's own short words. Facts and inferred beliefs are replaced by their own rules."""
    return row.kind != Kind.DOC and len(row.text) <= LONGEST_NEWS and row.origin not in ("facts", beliefs.EXTRACTED)


def newsiest(rows: Sequence[Row], most: int) -> tuple[list[Row], int]:
    """Up to `most` of the rows that make a claim, the plainest changes first, and how many more there were."""
    read = [(statements.read(row.text), row) for row in rows if is_conversation(row)]
    ranked = sorted((one for one in read if one[0].is_claim), key=lambda one: -one[0].newsiness)
    return [row for _, row in ranked[:most]], max(0, len(ranked) - most)


class Finder:
    """Searches one scope. Make and use it inside one `reading` block."""

    def __init__(self, engine: Engine, scope: str, probes: Floats) -> None:
        self._store = engine.store
        self._scope = scope
        self._probes = probes
        self._search = engine.store.search(View(scope=scope))
        self._voices = {n for n, voice in passages.voices(engine.store, scope, None).items() if voice.scope == scope}
        self._by_attribute: dict[int, list[int]] = {}
        self._rarities: dict[int, float] = {}
        self._passages: dict[int, Passage | None] = {}

    def pairs(self, rows: Sequence[Row]) -> Iterator[Pair]:
        """The pairs that those of `rows` which make a claim form with records written before them."""
        for row in filter(is_conversation, rows):
            for card in passages.of_record(self._store, row.n):
                text = cards.passage(card, row.text)
                statement = statements.read(text)
                if card.vector and statement.terms and statement.is_claim:
                    yield from self._pairs_of(self._passage(card, row, text, statement))

    def _pairs_of(self, seeker: Passage) -> Iterator[Pair]:
        found = [id for id in self._candidates(seeker) if id >> PASSAGE_BITS < seeker.row.n]
        near = [
            card
            for card in (passages.by_ids(self._store, found) if found else ())
            if card.vector and card.voice in self._voices and card.digest != seeker.card.digest
        ]
        if not near:
            return
        vectors = _unit(np.frombuffer(b"".join([card.vector or b"" for card in near]), np.int8).reshape(len(near), -1))
        cosines = vectors @ seeker.vector
        ranked = np.sort(cosines)[::-1].tolist()
        crowd = max(ranked[_CROWD] if len(ranked) > _CROWD else 0, _LEAST_COSINE)
        topical = np.minimum(vectors @ self._probes.T, seeker.topics)[:, _bits(seeker.statement.attributes)]
        appeal = np.maximum(cosines, topical.max(axis=1, initial=0))
        chosen = {near[place].id: near[place] for place in np.argsort(-appeal)[:_KEPT] if appeal[place] > _LEAST_COSINE}
        # Where a thing changes often, its latest version is one among many that are as near.
        close = (
            card for card, cosine in zip(near, cosines.tolist(), strict=True) if cosine > max(0.5, ranked[0] - 0.15)
        )
        if latest := max((card for card in close if card.at <= seeker.row.at), key=_said, default=None):
            chosen[latest.id] = latest
        for partner in self._loaded(list(chosen.values())):
            earlier, later = pairs.in_world_order(partner, seeker)
            if _is_whole(earlier):
                signals = pairs.signals(earlier, later, ranked[0], crowd)
                if not pairs.ruled_out(earlier, later, signals):
                    yield Pair(earlier, later, signals)

    def _candidates(self, seeker: Passage) -> set[int]:
        search = self._search
        found = set(search.nearest(np.frombuffer(seeker.card.vector or b"", np.int8), _NEAREST).tolist())
        weighed = sorted(zip(seeker.weights, (term.key for term in seeker.statement.terms), strict=True))
        weights, keys = zip(*weighed[-_RARE_TERMS:], strict=True)
        found.update(search.matching(keys, weights, _MATCHING).tolist())
        for attribute in _bits(seeker.statement.attributes):
            if attribute not in self._by_attribute:
                self._by_attribute[attribute] = search.nearest(quantised(self._probes[attribute]), _NEAREST).tolist()
            found.update(self._by_attribute[attribute])
        return found

    def _loaded(self, wanted: list[Card]) -> list[Passage]:
        if missing := [card for card in wanted if card.id not in self._passages]:
            rows = records.by_numbers(self._store, [card.record for card in missing])
            keyed = facts.keys_of(self._store, list(rows))
            for card in missing:
                self._passages[card.id] = None
                if is_conversation(row := rows[card.record]) and row.n not in keyed:
                    text = cards.passage(card, row.text)
                    if (statement := statements.read(text)).terms:
                        self._passage(card, row, text, statement)
        return [passage for card in wanted if (passage := self._passages[card.id])]

    def _passage(self, card: Card, row: Row, text: str, statement: statements.Statement) -> Passage:
        unknown = list({term.key for term in statement.terms}.difference(self._rarities))
        size = self._search.size + _SMALL_STORE  # in a small store no word has yet shown itself to be common
        for key, count in zip(unknown, self._search.frequencies(unknown), strict=True):
            self._rarities[key] = min(1.0, math.log(size / max(count, 1)) / math.log(_SMALL_STORE / 2))
        rarity = np.array([self._rarities[term.key] for term in statement.terms], np.float32)
        vector = _unit(np.frombuffer(card.vector or b"", np.int8))
        self._passages[card.id] = passage = Passage(card, row, text, statement, vector, self._probes @ vector, rarity)
        return passage


def _is_whole(passage: Passage) -> bool:
    """A link hides all of the earlier record, so only one that is a single passage can be replaced."""
    return len(passage.text) == len(passage.row.text.strip())


def _said(card: Card) -> tuple[int, int]:
    return card.at, card.id


def _bits(mask: int) -> list[int]:
    return [place for place in range(mask.bit_length()) if mask >> place & 1]


def _unit(vectors: np.ndarray) -> Floats:
    floats = vectors.astype(np.float32)
    return np.asarray(floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1))
