"""Tell a constraint, such as an allergy, from a sentence's vector. It serves the languages that the readers lack."""

from functools import cache
from pathlib import Path

import numpy as np

from erstwhile.models.encoder import Encoder
from erstwhile.models.runtime import Floats

WEIGHTS = Path(__file__).with_name("constraints.npz")
"""`training/constraints.py` makes it."""


def chance(encoder: Encoder, sentence: str) -> float:
    """That a sentence states one. It is 0 under any encoder but the one that the weights were fitted with."""
    weights = _weights()
    if str(weights["encoder"]) != encoder.fingerprint:
        return 0.0
    hidden = np.maximum(encoder.encode([sentence])[0].centred @ weights["hidden"] + weights["bias"], 0)
    return float(0.5 + 0.5 * np.tanh(0.5 * (hidden @ weights["out"] + weights["offset"])))


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
