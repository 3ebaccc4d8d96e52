"""Run every path for one question, and pool what they propose with the turns around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from erstwhile.episodes import exchanges
from erstwhile.episodes.exchanges import Exchange
from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths import causal, chains, connections, direct
from erstwhile.recall.pool import Match, Pool, match
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store import corrections, records
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.types import State
from erstwhile.versions.standing import Standing

_SEEDS = 5
_SEED_SHARPNESS = 8
_WITH_TURNS, _WITH_EXCHANGES = 34, 20
_BY_LIKENESS = {"keyword", "semantic", "as_of"}


@dataclass(frozen=True)
class Proposals:
    """One row for each record, which is its best passage."""

    pool: Pool
    match: Match
    proposed: dict[str, set[int]]
    """The records that each path proposed."""
    seeds: Floats
    """By row: weights that sum to one over the few best matches."""
    turns: list[tuple[int | None, ...]]
    walk: connections.Walk
    causes: causal.Causes
    standings: dict[int, Standing]
    skips: dict[int, int]
    """In a long chain, the next of its versions that is among the candidates."""
    eligible: np.ndarray
    """By row: whether it may be a hit. The rest are there as context."""
    exchanges: dict[int, Exchange]
    """For the turns of an agent's work, the exchange that each is in."""


def gather(
    scene: Scene, asked: Asked, probe: Probe, *, rivals: bool, hyde: Floats | None = None, also: Sequence[int] = ()
) -> Proposals | None:
    """The candidates, or None if no path finds any.

    `rivals` seeks statements like the best matches too. `also` gives the passages of a search for causes.
    """
    off = scene.off
    found = {
        "keyword": [] if "keyword" in off else direct.keyword(scene, probe),
        "semantic": direct.semantic(scene, probe.vector) + direct.semantic(scene, hyde),
        "timeline": [] if "timeline" in off else direct.timeline(scene, asked, probe),
    }
    first = scene.cards(_ids(found, *asked.anchors))
    if not first:
        return None
    pool = Pool(first)
    topical = match(pool, probe, keywords="keyword" not in off).topical
    if found["timeline"]:
        topical = topical + 0.1 * np.isin([card.id for card in first], found["timeline"])
    order = np.argsort(-topical, kind="stable")
    weights = np.zeros(pool.size, np.float32)
    weights[order[:_SEEDS]] = np.exp(_SEED_SHARPNESS * (topical[order[:_SEEDS]] - topical.max()))
    weights /= weights.sum()
    seeds = {first[row].id: float(weights[row]) for row in order[:_SEEDS][::-1]}

    found["as_of"] = direct.as_of(scene, asked, probe, pool, weights) if rivals and "as_of" not in off else []
    walk = connections.Walk()
    if not {"associate", "graph"} <= off:
        walk = connections.walk(scene, probe, seeds, *([1] if "graph" in off else []))
    found["associate"] = [] if "associate" in off else walk.associates()
    found["graph"] = [] if "graph" in off else walk.ranked()
    causes = causal.Causes() if "causal" in off else causal.follow(scene, connections.by_record(seeds))
    linked = {*causes.causes, *causes.effects, *(near for near, _ in causes.routes.values())}
    found["causal"] = [record << PASSAGE_BITS for record in sorted(linked)] + list(also)
    best = list(dict.fromkeys(pool.records[order[:_WITH_TURNS]].tolist()))
    turns = [] if "neighbours" in off else corrections.turns(scene.engine.store, best)

    context = [*asked.anchors, *(record for run in turns if run.count(None) < 4 for record in run if record)]
    work = _work(scene, list(dict.fromkeys(pool.records[order].tolist())))
    nearest = dict.fromkeys(work[record] for record in best[:_WITH_EXCHANGES] if record in work)
    context += [turn.n for exchange in nearest for turn in (exchange.request, exchange.reply) if turn]
    ids = _ids(found, *context)
    needed = {id >> PASSAGE_BITS for id in _ids({name: found[name] for name in found.keys() - _BY_LIKENESS}, *context)}
    ranked = dict.fromkeys([*pool.records[order].tolist(), *(id >> PASSAGE_BITS for id in found["as_of"])])
    spare = [record for record in ranked if record not in needed]
    kept, others, standing, skips = chains.beside(
        scene, asked, {id >> PASSAGE_BITS for id in ids}, best[:_SEEDS], spare
    )
    ids = [id for id in ids if id >> PASSAGE_BITS in kept]
    proposed = {name: {id >> PASSAGE_BITS for id in listed} for name, listed in found.items()}
    if "as_of" not in off:
        proposed["as_of"] |= others
    pool, matched = _best_passages(scene, probe, sorted({*ids, *(record << PASSAGE_BITS for record in others)}))
    eligible = _eligible(scene, pool, proposed, standing)
    seeded = pool.spread(connections.by_record(seeds))
    return Proposals(pool, matched, proposed, seeded, turns, walk, causes, standing, skips, eligible, work)


def _work(scene: Scene, numbers: list[int]) -> dict[int, Exchange]:
    if not scene.has_calls:
        return {}
    store = scene.engine.store
    turns = records.openings(store, numbers, exchanges.OPENING)
    return exchanges.of_work(store, list(turns.values()), scene.query.view.now)


def _ids(found: dict[str, list[int]], *others: int) -> list[int]:
    return sorted({id for ids in found.values() for id in ids} | {record << PASSAGE_BITS for record in others})


def _best_passages(scene: Scene, probe: Probe, ids: list[int]) -> tuple[Pool, Match]:
    pool = Pool(scene.cards(ids))
    matched = match(pool, probe, keywords="keyword" not in scene.off)
    if len(pool.row_of) == pool.size:
        return pool, matched
    order = np.lexsort((-matched.topical, pool.records))
    rows = order[np.diff(pool.records[order], prepend=-1) > 0]
    return Pool([pool.cards[row] for row in rows]), matched.rows(rows)


def _eligible(scene: Scene, pool: Pool, proposed: dict[str, set[int]], standing: dict[int, Standing]) -> np.ndarray:
    query = scene.query
    passing = {number: scene.voices[number].passes(query.view) for number in set(pool.voices)}
    eligible = np.array([passing[number] for number in pool.voices])
    # Without history a superseded match still earns the place that the history rule gives to what replaced it.
    kept = query.history or not {"history_rule", "ranking"} & scene.off
    barred = (State.RETIRED,) if kept else (State.RETIRED, State.SUPERSEDED)
    eligible &= pool.spread({number: 1.0 for number, found in standing.items() if found.state in barred}) == 0
    eligible &= ~np.isin(pool.records, list(query.unseen))
    if query.between:
        eligible &= pool.said_in(*query.between) | (pool.about(*query.between) > 0)
    if query.paths is not None:
        eligible &= np.isin(pool.records, [record for name in query.paths for record in proposed[name]])
    if query.view.sessions:
        eligible &= np.isin(
            pool.records, records.in_sessions(scene.engine.store, list(pool.row_of), query.view.sessions)
        )
    if query.view.where:
        eligible &= np.isin(pool.records, query.view.where.numbers(scene.engine.store, ("n IN ?", [list(pool.row_of)])))
    return eligible
