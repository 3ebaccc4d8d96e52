"""Choose the memories that bear on a prompt: search, screen on cheap signals, then judge the best few closely."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from erstwhile.context import rivals, signals
from erstwhile.context.relevance import Relevance, shipped
from erstwhile.context.signals import Column, Table
from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.language.prompts import Gist, restates
from erstwhile.recall import pipeline
from erstwhile.recall.query import Query
from erstwhile.recall.results import Hit
from erstwhile.store.protocol import View

POOL = 40
JUDGED = 9
_READ = 320
"""The characters of a passage that the cross-encoder reads. It takes most of a turn's time."""
_UNFILTERED = 3
_DEPTHS = (50, 300)
"""The second is for a long session, whose own turns can fill the first."""


class Pool(NamedTuple):
    """The candidates for one part of a prompt."""

    part: str
    hits: list[Hit]
    table: Table

    def best(self, model: Relevance, count: int) -> "Pool":
        """The `count` candidates that `model` likes most."""
        places = np.argsort(-model.chances(self.table), kind="stable")[:count]
        table = {name: column[places] for name, column in self.table.items()}
        return Pool(self.part, [self.hits[place] for place in places], table)


def choose(engine: Engine, view: View, gist: Gist, in_view: Callable[[Hit], bool], notices: list[str]) -> list[Hit]:
    """Up to five current records, most relevant first, each with its chance of relevance as its `score`."""
    pools = gather(engine, view, gist, in_view, notices)
    if not pools:
        return []
    if any("cosine" not in pool.table for pool in pools):
        return decide(shipped("keywords"), pools, gist)
    try:
        judged = shortlisted(shipped("screen"), pools, engine.models.reranker().score)
    except ModelError as error:
        notices.append(f"memories were not filtered for relevance: {error}")
        return pools[0].hits[:_UNFILTERED]
    return decide(shipped("judge"), judged, gist)


def gather(engine: Engine, view: View, gist: Gist, in_view: Callable[[Hit], bool], notices: list[str]) -> list[Pool]:
    """Search on each part of a prompt, leaving out repeats and what the agent can see already."""
    pools = []
    for part in gist.parts:
        for depth in _DEPTHS:
            found = pipeline.recall(engine, Query(part, view, k=depth, history=False))
            unseen = [hit for hit in found.hits if not in_view(hit)]
            if len(found.hits) < depth or len(unseen) >= POOL // 3:
                break
        notices += found.notices
        distinct: dict[str, Hit] = {}
        for hit in unseen:
            if len(distinct) < POOL and not restates(hit.passage, part):
                distinct.setdefault(hit.passage, hit)
        hits, table = signals.gather(engine, view, part, list(distinct.values()))
        if hits:
            pools.append(Pool(part, hits, rivals.compared(table)))
    return pools


def shortlisted(screen: Relevance, pools: Sequence[Pool], score: Callable[[str, list[str]], object]) -> list[Pool]:
    """The best few of the pools, `JUDGED` in all, with the cross-encoder's `score` among their signals."""
    judged = []
    for pool in pools:
        few = pool.best(screen, JUDGED // len(pools))
        logits = np.asarray(score(few.part, [hit.passage[:_READ] for hit in few.hits]), float)
        judged.append(few._replace(table=rivals.with_reranker(few.table, logits)))
    return judged


def decide(model: Relevance, pools: Sequence[Pool], gist: Gist) -> list[Hit]:
    """The candidates that pass. One that several parts found counts with the best of its chances."""
    best: dict[str, tuple[float, Hit]] = {}
    for pool in pools:
        for hit, chance in zip(pool.hits, model.chances(pool.table).tolist(), strict=True):
            if hit.id not in best or chance > best[hit.id][0]:
                best[hit.id] = chance, hit
    found = list(best.values())
    chances: Column = np.array([chance for chance, _ in found])
    kept = model.kept(chances, leans=gist.leans, few=pools[0].table["few_records"][0] if pools else 0)
    return [replace(found[place][1], score=found[place][0]) for place in kept]
