"""The fitted model that scores pairs: small boosted trees. `benchmarks/consolidation_fit.py` refits them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("replacement.json")


class Forest:
    """Complete binary trees of one depth, so that all of them are walked at once."""

    def __init__(self, fitted: dict[str, Any]) -> None:
        self.signals: list[str] = fitted["signals"]
        self.threshold: float = fitted["threshold"]
        """The score from which a pair is linked."""
        self._columns, self._bounds, self._leaves = (np.array(part) for part in zip(*fitted["trees"], strict=True))

    def score(self, table: NDArray[np.float32], priors: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """For each row of signals, the probability that the later passage replaces the earlier, given its prior."""
        count, splits = self._columns.shape
        rows, trees = np.arange(len(table))[:, None], np.arange(count)
        nodes = np.zeros((len(table), count), np.intp)
        for _ in range(splits.bit_length()):
            nodes = 2 * nodes + 1 + (table[rows, self._columns[trees, nodes]] > self._bounds[trees, nodes])
        logits = self._leaves[trees, nodes - splits].sum(axis=1) + (0 if priors is None else logit(priors))
        return np.asarray(1 / (1 + np.exp(-logits)))


def logit(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Log odds, finite at 0 and 1."""
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))


@cache
def shipped(name: str) -> Forest:
    """`screen` reads the cheap signals; `judge` corrects its score with what the NLI model said."""
    return Forest(json.loads(WEIGHTS.read_text(encoding="utf-8"))[name])
