"""Texts to vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from erstwhile.models.offsets import align
from erstwhile.models.runtime import Floats, Runtime, readable


@dataclass(frozen=True, eq=False)
class Encoded:
    """One text as the encoder read it, up to 256 tokens."""

    vector: Floats
    """The mean of all hidden states, at unit length."""
    tokens: Floats
    """One hidden state a token, without the special tokens and not normalised."""
    ids: list[int] = field(repr=False)
    """Each token's number in the vocabulary."""
    _text: str = field(repr=False)
    _tokenizer: Any = field(repr=False)

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Each token's start and end in the text, in characters. Worked out when first asked for."""
        return align(self._text, self._tokenizer.decode_tokens(self.ids))


class Encoder:
    """A sentence encoder. Vectors are comparable only between encoders of one `fingerprint`."""

    def __init__(self, runtime: Runtime, name: str, fingerprint: str, dimensions: int) -> None:
        self._runtime = runtime
        self.name = name
        self.fingerprint = fingerprint
        self.dimensions = dimensions

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode texts, in input order. Token states take 1.5 KB each, so pass hundreds of texts at a time."""
        texts = [readable(text) for text in texts]
        encoded = []
        for text, (ids, padded) in zip(texts, self._runtime.run(texts), strict=True):
            states = padded[: len(ids)]
            encoded.append(Encoded(pool(states), states[1:-1], ids[1:-1], text, self._runtime.tokenizer))
        return encoded


def pool(states: Floats) -> Floats:
    """The unit vector along the mean of hidden states."""
    total = states.sum(axis=0)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1e-12), np.float32)
