"""Train the small networks of `recall.weights` with Adam."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from erstwhile.recall.ranking import sigmoid
from erstwhile.recall.scene import Floats
from erstwhile.recall.weights import Network

Slope = Callable[[Floats, np.ndarray], Floats]
"""The loss's gradient in the outputs of a batch of lists, given those outputs and the lists' numbers."""


@dataclass(frozen=True)
class Recipe:
    """`members` networks of `hidden` units each are trained apart and averaged into one."""

    hidden: int
    members: int
    epochs: int
    batch: int
    rate: float
    decay: float
    linear_decay: float
    dropout: float = 0.0


def blank(inputs: Floats, present: np.ndarray) -> Network:
    """A network that outputs zero, standardised for these inputs. Rare signals are not blown up."""
    sample = inputs[present][:: max(1, int(present.sum()) // 40_000)]
    known = np.maximum((~np.isnan(sample)).sum(0), 1)
    mean = np.nansum(sample, 0) / known
    scale = np.maximum(
        np.sqrt(np.nansum((sample - mean) ** 2, 0) / known), 0.15 * np.nan_to_num(np.abs(sample)).max(0).clip(0.2, 1)
    )
    empty = np.zeros(0, np.float32)
    width = inputs.shape[-1]
    return Network(
        *(a.astype(np.float32) for a in (mean, scale, np.zeros(width), np.zeros((width, 0)), empty, empty, np.zeros(1)))
    )


def train(base: Network, inputs: Floats, slope: Slope, recipe: Recipe) -> Network:
    """Fit a correction to `base` on lists of rows, `inputs[list, row, signal]`, and return their sum."""
    spread = base.standardised(inputs)
    start = base(inputs) if len(base.out) else np.zeros(inputs.shape[:2], np.float32)
    members = [_member(spread, start, slope, recipe, np.random.default_rng(seed)) for seed in range(recipe.members)]
    linear, hidden, bias, out, offset = zip(*members, strict=True)
    return replace(
        base,
        linear=base.linear + np.mean(linear, 0),
        hidden=np.hstack([base.hidden, *hidden]),
        bias=np.concatenate([base.bias, *bias]),
        out=np.concatenate([base.out, *(part / recipe.members for part in out)]),
        offset=base.offset + np.mean(offset, 0),
    )


def _member(spread: Floats, start: Floats, slope: Slope, recipe: Recipe, chance: np.random.Generator) -> list[Floats]:
    lists, rows, width = spread.shape
    first = chance.normal(0, 0.7 / width**0.5, (width, recipe.hidden))
    shapes = np.zeros(width), first, np.zeros(recipe.hidden), chance.normal(0, 0.05, recipe.hidden), np.zeros(1)
    linear, hidden, bias, out, offset = parameters = [a.astype(np.float32) for a in shapes]
    decays = recipe.linear_decay, recipe.decay, 0, recipe.decay, 0
    means, squares = ([np.zeros_like(a) for a in parameters] for _ in range(2))
    steps = recipe.epochs * -(-lists // recipe.batch)
    step = 0
    for _ in range(recipe.epochs):
        for chosen in np.array_split(chance.permutation(lists), -(-lists // recipe.batch)):
            step += 1
            # Each list loses the same signals in all its rows, so no one signal can be leant on.
            kept = (chance.random((len(chosen), 1, width)) >= recipe.dropout) / np.float32(1 - recipe.dropout)
            x = (spread[chosen] * kept.astype(np.float32)).reshape(-1, width)
            active = np.maximum(x @ hidden + bias, 0)
            outputs = (x @ linear + active @ out + offset).reshape(-1, rows) + start[chosen]
            error = (slope(outputs, chosen) / len(chosen)).astype(np.float32).ravel()
            inner = (active > 0) * error[:, None] * out
            gradients = error @ x, x.T @ inner, inner.sum(0), error @ active, error.sum(keepdims=True)
            rate = recipe.rate * min(1.0, 2 * (1 - step / (steps + 1)))
            for value, gradient, decay, mean, square in zip(parameters, gradients, decays, means, squares, strict=True):
                gradient += decay * value
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                value -= rate * (mean / (1 - 0.9**step)) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return parameters


def padded(arrays: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """Arrays of up to `rows` rows as one, filled out with zeros."""
    stacked = np.zeros((len(arrays), rows, *arrays[0].shape[1:]), arrays[0].dtype)
    for place, array in enumerate(arrays):
        stacked[place, : len(array)] = array
    return stacked


def pointwise(labels: np.ndarray, weights: Floats, offset: float = 0.0) -> Slope:
    """Weighted logistic loss, on outputs moved by `offset`."""
    return lambda outputs, chosen: (sigmoid(outputs + np.float32(offset)) - labels[chosen]) * weights[chosen]
