"""How a candidate is tied to the best matches: by what it says, by shared names, and by cause."""

import numpy as np

from erstwhile.recall.paths.connections import by_record
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.probe import Probe
from erstwhile.recall.signals.likeness import Signals
from erstwhile.types import DAY


def rivals(found: Proposals) -> Signals:
    """A later value seldom repeats the question's words, but it resembles the earlier value that does."""
    pool, seeds = found.pool, found.seeds
    rows = np.flatnonzero(seeds)
    others = seeds[rows] * (np.arange(pool.size)[:, None] != rows)
    alike = pool.centred[0] @ pool.centred[0][rows].T if pool.centred else np.nan
    return {"like_best": (alike * others).sum(1), "seed": seeds}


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


def graph(found: Proposals) -> Signals:
    """Rank from the second step."""
    return {"two_steps": np.sqrt(found.pool.spread(by_record(found.walk.steps[1])))}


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
