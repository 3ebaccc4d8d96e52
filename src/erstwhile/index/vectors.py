"""Give cards their vectors: one byte a dimension for the passage, one bit a dimension for each of its words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from erstwhile.language.terms import content_spans
from erstwhile.models import Encoded, Encoder
from erstwhile.store.passages import Card
from erstwhile.store.protocol import Vector

WORD_BYTES = 48
_BATCH = 512


def quantised(vector: NDArray[np.float32]) -> Vector:
    """A unit vector in signed bytes. All share one scale, so that dot products compare across passages."""
    return np.asarray(np.rint(vector * (28 * len(vector) ** 0.5)).clip(-127, 127), np.int8)


def word_signs(encoded: Encoded, spans: Sequence[tuple[int, int]]) -> NDArray[np.uint8]:
    """For each span of the encoded text, the signs of its tokens' mean state."""
    bounds = np.array(spans, np.int32).reshape(-1, 2)
    offsets = encoded.offsets
    members = (offsets[:, 1] > bounds[:, :1]) & (offsets[:, 0] < bounds[:, 1:])
    signs = np.zeros((len(bounds), WORD_BYTES), np.uint8)
    states = encoded.tokens[:, : WORD_BYTES * 8]
    sums = np.zeros((len(bounds), states.shape[1]), np.float32)
    # A matrix product would wake the BLAS threads, which then spin on the cores that the encoder needs next.
    for span, token in np.argwhere(members).tolist():
        sums[span] += states[token]
    packed = np.packbits(sums > 0, axis=1)
    signs[:, : packed.shape[1]] = packed
    return signs


def with_vectors(encoder: Encoder, cards: Sequence[Card], texts: Sequence[str]) -> list[Card]:
    """`cards`, each with the encoding of its text. A repeated text is encoded once."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    packed = {}
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        for text, encoded in zip(batch, encoder.encode(batch), strict=True):
            packed[text] = quantised(encoded.vector).tobytes(), word_signs(encoded, content_spans(text)).tobytes()
    return [
        card._replace(vector=packed[text][0], tokens=packed[text][1]) for card, text in zip(cards, texts, strict=True)
    ]
