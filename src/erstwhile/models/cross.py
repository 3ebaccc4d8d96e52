"""Cross-encoders: models that read two texts together. A pair is cut to 256 tokens, the longer text first."""

from collections.abc import Sequence

import numpy as np

from erstwhile.models.runtime import Floats, Runtime, readable

NLI_LABELS = ("contradiction", "entailment", "neutral")


class Reranker:
    """Scores how well a text answers a question."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """One logit a text, from about -11 (unrelated) to 11 (answers it)."""
        return _logits(self._runtime, [(question, text) for text in texts], 1)[:, 0]


class Nli:
    """Judges whether one statement contradicts or follows from another."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each (premise, hypothesis), the probabilities of contradiction, entailment and neutral."""
        return softmax(_logits(self._runtime, pairs, len(NLI_LABELS)))


def softmax(logits: Floats) -> Floats:
    """Each row as probabilities."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def _logits(runtime: Runtime, pairs: Sequence[tuple[str, str]], width: int) -> Floats:
    results = runtime.run([(readable(first), readable(second)) for first, second in pairs])
    return np.array([logits for _, logits in results], np.float32).reshape(len(pairs), width)
