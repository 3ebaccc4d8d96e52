"""How a candidate is tied to the best matches: by what it says, by shared names, and by cause."""

import numpy as np

from erstwhile.recall.paths.connections import by_record
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.pool import emphasis
from erstwhile.recall.probe import Probe
from erstwhile.recall.signals.likeness import Signals
from erstwhile.types import DAY

_VALUES = ("number", "money", "clock", "percent", "length", "role", "rule")


def rivals(found: Proposals) -> Signals:
    """A later value seldom repeats the question's words, but it resembles the earlier value that does."""
    pool, seeds = found.pool, found.seeds
    rows = np.flatnonzero(seeds)
    others = seeds[rows] * (np.arange(pool.size)[:, None] != rows)
    terms = np.unique(pool.terms[seeds[pool.term_rows] > 0])
    held = np.minimum(pool.counts(terms), 1)
    rarity = np.log((pool.size + 30) / held.sum(0).clip(1)) ** 2 / 25
    shared = np.log1p((held * rarity) @ held[rows].T)
    alike = 0.3 * shared
    if pool.centred:
        spread = pool.centred[0]
        alike = spread @ spread[rows].T
    values = np.array([pool.trait(name) > 0 for name in _VALUES], np.float32).T
    return {
        "like_best": (alike * others).sum(1),
        "most_like_best": (alike * np.sqrt(others)).max(1, initial=0),
        "shares_terms": (shared * others).sum(1),
        "same_values": (values @ values[rows].T * others).sum(1),
        "seed": seeds,
    }


def _remainder(probe: Probe, found: Proposals) -> np.ndarray:
    """How well each row matches the words that the best match lacks."""
    match = found.match
    lacking = probe.word_weights * np.maximum(0.6 - match.likeness[match.topical.argmax()], 0.02)
    rest = match.likeness @ emphasis(lacking)
    return np.asarray(rest - rest.max())


def associate(probe: Probe, found: Proposals) -> Signals:
    """Holding the question's names, or sharing one with a good match."""
    pool, walk = found.pool, found.walk
    named = np.minimum(pool.counts(list({name.mark for name in probe.named})), 1)
    return {
        "own": np.minimum(pool.spread(by_record(walk.own)), 1.5),
        "names": named.sum(1) / max(named.shape[1], 1),
        "names_meet": named.sum(1) > 1,
        "one_step": np.sqrt(pool.spread(by_record(walk.steps[0]))),
    }


def graph(probe: Probe, found: Proposals) -> Signals:
    """Rank from further steps, and whether a connected record supplies what the best match lacks."""
    pool = found.pool
    first, second, third = (np.sqrt(pool.spread(by_record(reached))) for reached in found.walk.steps)
    remainder = _remainder(probe, found)
    return {
        "two_steps": second,
        "three_steps": third,
        "remainder": remainder,
        "completes": np.maximum(first, second) * np.exp(5 * remainder),
    }


def causal(found: Proposals) -> Signals:
    """Weight that came along cause links, and where a candidate lies in time beside the best match."""
    pool = found.pool
    apart = (pool.at - pool.at[found.seeds.argmax()]) / DAY
    return {
        "cause": pool.spread(found.causes.causes),
        "effect": pool.spread(found.causes.effects),
        "same_days": np.exp(-np.abs(apart) / 3),
        "earlier": apart < 0,
    }
