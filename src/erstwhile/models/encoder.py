"""Texts to vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from erstwhile.models.runtime import Floats, Runtime, readable
from erstwhile.models.splitting import Split, Splitter
from erstwhile.models.usage import FIRST, Usage


@dataclass(frozen=True, eq=False)
class Encoded:
    """One text as the encoder read it, up to 256 tokens."""

    vector: Floats
    """Pooled as the model's maker does it, at unit length."""
    centred: Floats
    """What a store compares: without what all the model's vectors share, so that unrelated texts score near zero."""
    tokens: Floats
    """One hidden state for each token of the text, centred likewise and not normalised."""
    ids: list[int] = field(repr=False)
    """Each token's number in the vocabulary."""
    _split: Split = field(repr=False)
    _prefix: int = field(repr=False)

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Each token's start and end in the text, in characters. Worked out when first asked for."""
        spans = np.array(self._split.offsets(), np.int32).reshape(-1, 2)
        return np.asarray(np.maximum(spans[len(spans) - len(self.ids) :] - self._prefix, 0), np.int32)


@dataclass(frozen=True, eq=False)
class Encoder:
    """A sentence encoder. Vectors are comparable only between encoders of one `fingerprint`."""

    name: str
    fingerprint: str
    usage: Usage
    _runtime: Runtime
    _split: Splitter
    _centres: Floats
    """Of its vectors and of its token states."""
    _adapter: Floats | None = None
    """A matrix that turns a question's centred vector towards its answers."""

    @property
    def dimensions(self) -> int:
        """The length of a vector."""
        return int(self._centres.shape[1])

    def encode(self, texts: Sequence[str], *, questions: bool = False) -> list[Encoded]:
        """Encode passages or `questions`, in input order. Token states take 1.5 KB each, so pass hundreds at a time."""
        found = dict(self.stream(texts, questions=questions))
        return [found[position] for position in range(len(texts))]

    def question(self, text: str) -> Encoded:
        """Encode what is searched with."""
        return self.encode([text], questions=True)[0]

    def stream(self, texts: Sequence[str], *, questions: bool = False) -> Iterator[tuple[int, Encoded]]:
        """`encode`, giving each result with its position as soon as it is ready."""
        prefix = self.usage.question if questions else self.usage.passage
        skipped = len(self._split(prefix.rstrip()).ids) - 1 if prefix else 1
        splits = [self._split(prefix + readable(text)) for text in texts]
        for position, states in self._runtime.stream(splits):
            vector, split = _unit(states[0] if self.usage.pooling == FIRST else states.sum(axis=0)), splits[position]
            centred, tokens = vector - self._centres[0], states[skipped:-1] - self._centres[1]
            centred = _unit(centred @ self._adapter if questions and self._adapter is not None else centred)
            yield position, Encoded(vector, centred, tokens, split.ids[skipped:-1], split, len(prefix))


def _unit(vector: Floats) -> Floats:
    return vector / np.float32(max(float(vector @ vector) ** 0.5, 1e-12))
