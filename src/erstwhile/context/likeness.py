"""A prompt of any length, made ready to search with and to compare with passages."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from erstwhile.index import cards
from erstwhile.index.vectors import quantised
from erstwhile.language.terms import terms
from erstwhile.recall.pool import unit
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Period

_READ_OF_PROMPT, _SEARCHED_TERMS, _BREADTH = 8_000, 32, 40
_TYPICAL_WEIGHT = 5.0
"""Of a stored term. Looking up the rarity of every word of every passage would cost more than it tells."""
Vector = dict[int, float]


class Likeness:
    """A prompt as weighted terms, of its whole and of its `subject`, and as a vector."""

    def __init__(self, scene: Scene, text: str, subject: str) -> None:
        self.scene = scene
        whole, own = Counter(terms(text[:_READ_OF_PROMPT])), Counter(terms(subject))
        self.held = scene.counts([*whole, *own])
        self.rarity = {term: math.log((scene.search.size + 50) / (held + 0.5)) for term, held in self.held.items()}
        self.whole, self.subject = self._weighted(whole), self._weighted(own)
        self.mass = sum(self.rarity[term] for term in own) or 1.0
        encoded = None if "semantic" in scene.off else scene.encoded(subject)
        self.vector = encoded.centred if encoded else None

    def _weighted(self, counts: Counter[int]) -> Vector:
        weights = {term: (1 + math.log(count)) * self.rarity[term] for term, count in counts.items()}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    def of(self, held: Sequence[Card]) -> Floats:
        """Of some passages together: to the whole, to the subject, in the subject's share, and in meaning."""
        counts = Counter(term for card in held for term in memoryview(card.terms).cast("I"))
        length = _TYPICAL_WEIGHT * math.hypot(*(1 + math.log(count) for count in counts.values())) or 1
        shared = {
            term: (1 + math.log(counts[term])) * self.rarity[term] / length for term in self.rarity if term in counts
        }
        cosines = [
            sum(own.get(term, 0) * weight for term, weight in shared.items()) for own in (self.whole, self.subject)
        ]
        share = sum(self.rarity[term] for term in self.subject if term in counts) / self.mass
        return np.array([*cosines, share, self.nearness(held).max(initial=0)], np.float32)

    def nearness(self, held: Sequence[Card]) -> Floats:
        """Each passage's cosine. Without vectors, its share of the subject's words stands in."""
        if self.vector is None or not all(card.vector for card in held):
            shares = [sum(self.rarity[term] for term in cards.terms_of(card) & self.subject.keys()) for card in held]
            return np.asarray(0.15 + 0.6 * np.array(shares, np.float32) / self.mass)
        vectors = np.frombuffer(b"".join(card.vector or b"" for card in held), np.int8).reshape(-1, len(self.vector))
        return np.asarray(unit(vectors.astype(np.float32)) @ self.vector)

    def search(self, within: Period | None) -> Iterable[list[int]]:
        """Rankings of records."""
        search = self.scene.search
        for weights in (self.subject, self.whole) if self.whole != self.subject else (self.subject,):
            best = sorted((term for term in weights if self.held[term]), key=weights.__getitem__)[-_SEARCHED_TERMS:]
            if best and "keyword" not in self.scene.off:
                yield (
                    search.matching(best, [weights[term] for term in best], _BREADTH, within) >> PASSAGE_BITS
                ).tolist()
        if self.vector is not None:
            yield (search.nearest(quantised(self.vector), _BREADTH, within) >> PASSAGE_BITS).tolist()
