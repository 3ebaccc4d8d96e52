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
_FEW = 0.3
"""How much higher the bars are in a nearly empty store, where what is relevant has no rivals and scores high."""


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
        return np.asarray(table["_related"] / (1 + np.exp(-total)))

    def kept(self, chances: Column, *, leans: bool = False, few: float = 0) -> list[int]:
        """The places of the candidates that are worth showing, best first. `few` is the signal `few_records`."""
        order: list[int] = np.argsort(-chances, kind="stable")[:MOST_SHOWN].tolist()
        if not order or chances[order[0]] < (self.first + _FEW * few) * (_LEANING if leans else 1):
            return []
        return order[:1] + [place for place in order[1:] if chances[place] >= self.further + _FEW * few]


@cache
def shipped(name: str) -> Relevance:
    """`keywords` needs no model; `screen` needs the encoder; `judge` also reads the cross-encoder."""
    return Relevance(**json.loads(WEIGHTS.read_text(encoding="utf-8"))[name])
