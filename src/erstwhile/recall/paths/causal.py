"""`causal`: follow cause links from the best matches, and ties in their text. Closeness in time is neither."""

from dataclasses import dataclass, field

import numpy as np

from erstwhile.recall.pool import Pool
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store import links
from erstwhile.versions.standing import counted

_STEPS = 4
_MOST = 30
_FADE = 0.8
_RARE = 4
_BY_TERMS, _BY_MEANING, _IF_LATER = 2.0, 6.0, 0.5


@dataclass
class Causes:
    """Records reached by cause links, with the weight that reached them."""

    causes: dict[int, float] = field(default_factory=dict)
    effects: dict[int, float] = field(default_factory=dict)
    routes: dict[int, tuple[int, str]] = field(default_factory=dict)
    """For each record reached: the record one step nearer to a match, and `cause` or `effect`."""
    stated: set[int] = field(default_factory=set)
    """Those reached by a link that somebody stated or confirmed."""


def follow(scene: Scene, seeds: dict[int, float]) -> Causes:
    """Walk from the records in `seeds` back to their causes and on to their effects."""
    found = Causes()
    frontiers = {"cause": seeds, "effect": seeds}
    for _ in range(_STEPS):
        ends = list({record for frontier in frontiers.values() for record in frontier})
        ties = counted(scene.engine, ends, scene.query.view.now) if ends else []
        for way, reached, rival in (("cause", found.causes, found.effects), ("effect", found.effects, found.causes)):
            step: dict[int, float] = {}
            for link in ties:
                near, far = (link.later, link.earlier) if way == "cause" else (link.earlier, link.later)
                weight = frontiers[way].get(near, 0.0) * _FADE * link.confidence
                if link.kind == links.CAUSED_BY and weight > reached.get(far, 0.0) and len(reached) < _MOST:
                    reached[far] = step[far] = weight
                    if seeds.get(far, 0.0) < max(seeds.values()) and weight > rival.get(far, 0.0):
                        found.routes[far] = near, way
                    if not link.is_guess:
                        found.stated.add(far)
            frontiers[way] = step
    return found


def textual_ties(pool: Pool, explanations: np.ndarray) -> Floats:
    """How strongly each row is tied to one of the rows that explain an event.

    An explanation names the thing that went wrong. The record of how that came about shares those rare words, or their
    sense, without sharing any with the question, and was usually said earlier.
    """
    held = np.minimum(pool.counts(sorted(set().union(*map(pool.terms_of, explanations.tolist())))), 1)
    holders = held.sum(0)
    ties = _BY_TERMS * np.log1p((held * (holders <= _RARE) / np.maximum(holders - 1, 1) ** 0.5) @ held[explanations].T)
    if pool.centred:
        ties += _BY_MEANING * np.maximum(pool.centred[0] @ pool.centred[0][explanations].T, 0)
    earlier = pool.at[:, None] < pool.at[explanations]
    return np.asarray((ties * np.where(earlier, 1, _IF_LATER)).max(1), np.float32)
