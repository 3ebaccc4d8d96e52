"""Give cards their vectors: one byte a dimension for the passage, one bit a dimension for each of its words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from erstwhile.index.cards import passage
from erstwhile.language.terms import content_spans
from erstwhile.models import Encoded, Encoder
from erstwhile.store.passages import Card
from erstwhile.store.protocol import Vector

WORD_BYTES = 48
Encoding = tuple[bytes, bytes]
"""A card's `vector` and `tokens`."""


def quantised(vector: NDArray[np.float32]) -> Vector:
    """A unit vector in signed bytes. All share one scale, so that dot products compare across passages."""
    return np.asarray(np.rint(vector * (28 * len(vector) ** 0.5)).clip(-127, 127), np.int8)


def word_signs(encoded: Encoded, spans: Sequence[tuple[int, int]]) -> NDArray[np.uint8]:
    """For each span of the encoded text, the signs of its tokens' mean state."""
    bounds = np.array(spans, np.int32).reshape(-1, 2)
    offsets, states = encoded.offsets, encoded.tokens[:, : WORD_BYTES * 8]
    totals = np.zeros((len(states) + 1, states.shape[1]), np.float32)
    np.cumsum(states, axis=0, out=totals[1:])
    first, past = offsets[:, 1].searchsorted(bounds[:, 0], "right"), offsets[:, 0].searchsorted(bounds[:, 1])
    packed = np.packbits(totals[np.maximum(past, first)] > totals[first], axis=1)
    signs = np.zeros((len(bounds), WORD_BYTES), np.uint8)
    signs[:, : packed.shape[1]] = packed
    return signs


def encodings(encoder: Encoder, texts: Iterable[str]) -> Iterator[tuple[str, Encoding]]:
    """Each distinct text with its encoding, in no order. The encoder works on while the caller uses each."""
    distinct = list(dict.fromkeys(texts))
    for position, encoded in encoder.stream(distinct):
        signs = word_signs(encoded, content_spans(distinct[position]))
        yield distinct[position], (quantised(encoded.centred).tobytes(), signs.tobytes())


def with_vectors(cards: Sequence[Card], text: str, made: Mapping[str, Encoding]) -> list[Card]:
    """The cards of a record's text, each with its passage's encoding."""
    own = (made[passage(card, text)] for card in cards)
    return [card._replace(vector=vector, tokens=signs) for card, (vector, signs) in zip(cards, own, strict=True)]
