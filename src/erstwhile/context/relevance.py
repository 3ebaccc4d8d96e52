"""The fitted models that say whether a record bears on a prompt. `benchmarks/context_fit.py` refits them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from erstwhile.context.signals import Column, Table

WEIGHTS = Path(__file__).with_name("relevance.json")
MOST_SHOWN = 5
_LEANING = 0.5
"""How much lower the bar is for a prompt that leans on the past or asserts the state of a system."""


@dataclass(frozen=True)
class Relevance:
    """A logistic model, with the chance that the best candidate must reach and the one that any other must."""

    weights: dict[str, float]
    bias: float
    first: float
    further: float

    def chances(self, table: Table) -> Column:
        """The probability that each candidate is relevant."""
        total = self.bias + sum(weight * table[name] for name, weight in self.weights.items())
        return np.asarray(1 / (1 + np.exp(-total)))

    def kept(self, chances: Column, *, leans: bool = False) -> list[int]:
        """The places of the candidates that are worth showing, best first."""
        order = np.argsort(-chances, kind="stable")[:MOST_SHOWN].tolist()
        if not order or chances[order[0]] < self.first * (_LEANING if leans else 1):
            return []
        return order[:1] + [place for place in order[1:] if chances[place] >= self.further]


@cache
def shipped(name: str) -> Relevance:
    """`keywords` needs no model; `screen` needs the encoder; `judge` also reads the cross-encoder."""
    return Relevance(**json.loads(WEIGHTS.read_text(encoding="utf-8"))[name])
