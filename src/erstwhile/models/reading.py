"""The readers: small cross-encoders that ship with the package. `training/` makes them.

One reads for recall. The personal reader was trained on from it, to find lasting facts and promises that were kept.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.language.excerpts import Span
from erstwhile.models.catalogue import TOKENIZER, fingerprint_of
from erstwhile.models.reader_input import HEADS, PERSONAL_HEADS, Input, Tokeniser, Tokens, Turn
from erstwhile.models.runtime import Floats, Runtime, load_tokenizer

FOLDER = Path(__file__).with_name("reader")
PERSONAL = FOLDER / "personal"
GRAPH, FINGERPRINT = "model.onnx", "fingerprint"
_FEWEST_WORDS = 2


@dataclass(frozen=True)
class Output:
    """What the reader made of one input."""

    logits: Floats
    tokens: Tokens
    heads: tuple[str, ...]

    def logit(self, head: str) -> float:
        """The log odds that one of `heads` holds of the input."""
        return float(self.logits[0, self.heads.index(head)])

    def chance(self, head: str) -> float:
        """The same as a probability."""
        return float(0.5 + 0.5 * np.tanh(0.5 * self.logit(head)))

    def statement(self) -> Span:
        """The run of words that answers the question, or in a pair, that of the earlier turn which has ended."""
        words = self.tokens.words
        if not words:
            return 0, 0
        totals = np.cumsum([0, *(self.logits[positions[0], -1] for _, positions in words)])
        last = int(np.argmax(totals[1:] - np.minimum.accumulate(totals[:-1])))
        return words[int(np.argmin(totals[: last + 1]))][0][0], words[last][0][1]

    def statements(self) -> list[Span]:
        """Each run of words that states something, where there may be several. A shorter one is taken for noise."""
        runs = groupby(self.tokens.words, lambda word: self.logits[word[1][0], -1] > 0)
        marked = (list(words) for is_marked, words in runs if is_marked)
        return [(words[0][0][0], words[-1][0][1]) for words in marked if len(words) >= _FEWEST_WORDS]


class Reader:
    """Reads turns with a question or with each other. Its verdicts hold only under one `fingerprint`."""

    def __init__(self, folder: Path, heads: tuple[str, ...] = HEADS) -> None:
        self._heads = heads
        try:
            self.fingerprint = (folder / FINGERPRINT).read_text().strip()
            self._runtime, self._tokenise = Runtime(folder / GRAPH), Tokeniser(load_tokenizer(FOLDER / TOKENIZER))
        except Exception as error:  # onnxruntime's errors share no base class.
            raise ModelError(f"the reader in {folder} cannot be loaded: {error}. Install erstwhile again") from error

    def read(self, inputs: Sequence[Input]) -> list[Output]:
        """One output for each input, in order."""
        tokens = [self._tokenise(item) for item in inputs]
        # A batch is rounded to int8 on one scale. Read alone, an input gives the same whatever else is read or cached.
        logits = self._runtime.run(tokens, batch_tokens=1)
        return [Output(*pair, self._heads) for pair in zip(logits, tokens, strict=True)]

    def fitting(self, inputs: Iterable[Input], tokens: int) -> int:
        """How many of the first inputs are read with about so many tokens. The first always is."""
        count = 0
        for item in inputs:
            size = len(self._tokenise(item).ids)
            if not tokens or (count and 2 * tokens < size):
                break
            count, tokens = count + 1, max(tokens - size, 0)
        return count

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """For each text, the log odds that it answers the question."""
        outputs = self.read([Input(Turn("user", text), question) for text in texts])
        return np.array([output.logit("answers") for output in outputs], np.float32)


@cache
def shipped() -> Reader:
    """The package's own reader, loaded once."""
    return Reader(FOLDER)


@cache
def personal() -> Reader:
    """The package's personal reader, loaded once."""
    return Reader(PERSONAL, PERSONAL_HEADS)


def fingerprint(folder: Path) -> str:
    """That of a reader, without loading it."""
    try:
        return (folder / FINGERPRINT).read_text().strip()
    except OSError as error:
        raise ModelError(f"the reader in {folder} cannot be loaded: {error}. Install erstwhile again") from error


def is_whole(folder: Path) -> bool:
    """Whether a reader's graph is the one that its fingerprint names."""
    try:
        return fingerprint_of(folder / GRAPH) == (folder / FINGERPRINT).read_text().strip()
    except OSError:
        return False
