"""`associate` and `graph`: personalised PageRank over shared names, by forward push (Andersen, Chung and Lang, 2006).

Only the few passages with most rank are pushed in each round, so the cost follows the neighbourhood, not the store.
"""

import heapq
from dataclasses import dataclass, field

from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Scene
from erstwhile.store.protocol import PASSAGE_BITS

HUB = 40
"""A name in more passages than this connects nothing in particular."""
_ROUNDS = 3
_PUSHED, _LEAST_PUSHED = 4, 0.03
_MOST_NAMES = 14
_PROPOSED = 15


@dataclass
class Walk:
    """The rank that reached each passage: `own` from the question's names, then by number of steps."""

    own: dict[int, float] = field(default_factory=dict)
    steps: list[dict[int, float]] = field(default_factory=lambda: [{} for _ in range(_ROUNDS)])
    routes: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each record that a step reached: the record that first gave it most, and the mark that they share."""

    def associates(self) -> list[int]:
        """The question's own records, and those one step from the best matches."""
        return _best(self.own, _PROPOSED) + _best(self.steps[0], _PROPOSED)

    def ranks(self) -> dict[int, float]:
        """Total rank, each step counting for less than the one before."""
        total = dict(self.own)
        for step, reached in enumerate(self.steps, 1):
            for passage, rank in reached.items():
                total[passage] = total.get(passage, 0.0) + rank * 0.7**step
        return total

    def ranked(self) -> list[int]:
        """The passages with most rank in all."""
        return _best(self.ranks(), 2 * _PROPOSED)


def by_record(ranks: dict[int, float]) -> dict[int, float]:
    """Ranks of passages as ranks of their records."""
    return {passage >> PASSAGE_BITS: rank for passage, rank in ranks.items()}


def walk(scene: Scene, probe: Probe, seeds: dict[int, float], rounds: int = _ROUNDS) -> Walk:
    """Spread rank from the question's names and from `seeds`, the passages that match it best."""
    found = Walk()
    used = {name.mark for name in probe.named}
    holders = scene.search.holding([name.mark for name in probe.named], HUB) if probe.named else []
    for name, ids in zip(probe.named, holders, strict=True):
        for passage in ids.tolist():
            found.own[passage] = found.own.get(passage, 0.0) + name.holders**-0.5
    waiting = {passage: rank + 0.2 * found.own.get(passage, 0.0) for passage, rank in seeds.items()}
    waiting = {passage: 0.2 * rank for passage, rank in found.own.items()} | waiting
    pushed: set[int] = set()
    for reached in found.steps[:rounds]:
        frontier = _best({p: rank for p, rank in waiting.items() if rank >= _LEAST_PUSHED and p not in pushed}, _PUSHED)
        pushed.update(frontier)
        leads = [(card.id, mark) for card in scene.cards(frontier) for mark in memoryview(card.names).cast("I")]
        asked = list(dict.fromkeys(mark for _, mark in leads if mark not in used))[:_MOST_NAMES]
        lists = dict(zip(asked, scene.search.rare(asked, HUB), strict=True)) if asked else {}
        gifts: dict[int, tuple[float, int, int]] = {}
        for source, mark in leads:
            others = [passage for passage in lists[mark].tolist() if passage != source] if mark in lists else []
            for passage in others:
                gift = waiting[source] / len(others) ** 0.7
                reached[passage] = reached.get(passage, 0.0) + gift
                if gift > waiting.get(passage, 0.0):
                    gifts[passage] = max((gift, source >> PASSAGE_BITS, mark), gifts.get(passage, (0.0, 0, 0)))
        for passage, (_, source, mark) in gifts.items():
            if passage not in pushed or passage in frontier:
                found.routes.setdefault(passage >> PASSAGE_BITS, (source, mark))
        used.update(asked)
        waiting = reached
    return found


def _best(ranks: dict[int, float], count: int) -> list[int]:
    return heapq.nlargest(count, ranks, key=lambda passage: (ranks[passage], passage))
