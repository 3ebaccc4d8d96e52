"""Run one query: each part is inquired into and ordered, and the parts take turns in the result."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import outdated_through
from erstwhile.language.questions import split_parts
from erstwhile.recall import history, ordering, verdict
from erstwhile.recall.hyde import hypothetical
from erstwhile.recall.inquiry import Findings, Inquiry, inquire
from erstwhile.recall.presenting import Ranked, make_hits, make_reading
from erstwhile.recall.query import Query
from erstwhile.recall.results import Lag, Recall, Verdict
from erstwhile.recall.scene import Scene, open_scene
from erstwhile.recall.succession import with_noticed
from erstwhile.recall.weights import Weights, in_force
from erstwhile.store import imports, passages, records
from erstwhile.types import State


def recall(engine: Engine, query: Query) -> Recall:
    """Answer a query from one snapshot of the store."""
    notices: list[str] = []
    imagined = hypothetical(engine, query.question, notices)
    with open_scene(engine, query, notices) as scene:
        weights = in_force(engine)
        hyde = scene.encoder.encode([imagined])[0].vector if imagined and scene.encoder else None
        texts = [query.question] if "ranking" in engine.off else split_parts(query.question)
        inquiries = [inquire(scene, weights, text, hyde=hyde) for text in texts]
        ranked = [_ranked(scene, each, each.findings, notices) if each.findings else None for each in inquiries]
        parts = [part for part in ranked if part]
        rows = [part.rows(verdict.JUDGED) if part else [] for part in ranked]
        strengths = [_strength(scene, weights, part) if part and part.order else 0.0 for part in ranked]
        strength = round(sum(strengths) / len(strengths), 4)
        judged = verdict.verdict_for(weights, strength)
        weakest = strengths.index(min(strengths))
        if judged == Verdict.FOUND and verdict.verdict_for(weights, strengths[weakest]) == Verdict.NOTHING:
            judged = Verdict.WEAK
        return Recall(
            verdict=judged,
            strength=strength,
            hits=make_hits(scene, weights, _merged(parts)[: query.k]),
            reading=make_reading(scene, inquiries),
            lag=_lag(scene),
            missing=None
            if judged == Verdict.FOUND
            else verdict.missing(inquiries[weakest], rows[weakest], strengths[weakest]),
            notices=tuple(dict.fromkeys(notices)),
        )


def _ranked(scene: Scene, inquiry: Inquiry, findings: Findings, notices: list[str]) -> Ranked:
    found = findings.candidates
    scores = ordering.final_scores(scene, inquiry, findings, notices)
    numbers = found.pool.records.tolist()
    rows = ordering.in_order(scene, inquiry, findings, scores)
    order = [numbers[row] for row in rows]
    if {"history_rule", "ranking"} & scene.off:
        return Ranked(inquiry, findings, scores, history.Versions(found.standings, {}, {}), order, asks_for_past=True)
    standings = with_noticed(scene, inquiry, findings, rows[0])
    # A repeat that was left out of the order may still be the version that has to lead.
    allowed = set(found.pool.records[found.eligible].tolist())
    if not scene.query.history:
        allowed -= {number for number, standing in standings.items() if standing.state == State.SUPERSEDED}
    versions = history.Versions(standings, dict(zip(numbers, findings.table.since.tolist(), strict=True)), found.skips)
    version = history.wanted(scene, inquiry, found.pool.cards[int(found.match.topical.argmax())])
    order = history.arranged(order, allowed, versions, version, findings.table.target)
    return Ranked(inquiry, findings, scores, versions, order, asks_for_past=version is not None)


def _strength(scene: Scene, weights: Weights, part: Ranked) -> float:
    """What leads by replacing the best match is as sure as that match. What has ended makes no other record surer."""
    inquiry, findings, versions, leader = part.inquiry, part.findings, part.versions, part.order[0]
    pool, eligible = findings.candidates.pool, findings.candidates.eligible
    unsure = float(weights["thresholds"][1]) - 0.01
    best = int(np.where(eligible, part.scores, -np.inf).argmax())
    matched = int(pool.records[best])
    if part.asks_for_past:
        chance = verdict.strength(weights, inquiry, findings, part.rows(verdict.JUDGED))
        hidden = not scene.query.history and versions.of(matched).state == State.SUPERSEDED
        return min(chance, unsure) if hidden else chance
    ended = versions.ended(pool.row_of if scene.query.history else part.order)
    if leader in ended:
        return min(verdict.strength(weights, inquiry, findings, part.rows(verdict.JUDGED)), unsure)
    rows = [pool.row_of[number] for number in part.order if number not in ended][: verdict.JUDGED]
    if ended:
        table = replace(findings.table, eligible=findings.table.eligible & ~np.isin(pool.records, list(ended)))
        findings = replace(findings, table=table)
    chance = verdict.strength(weights, inquiry, findings, rows)
    if matched != leader and leader in history.successors(matched, versions):
        chance = max(chance, verdict.strength(weights, inquiry, findings, [best, *(r for r in rows if r != best)]))
    return chance


def _merged(parts: list[Ranked]) -> list[tuple[int, Ranked]]:
    finder: dict[int, Ranked] = {}
    for turn in zip_longest(*(part.order for part in parts)):
        for number, part in zip(turn, parts, strict=True):
            if number is not None:
                finder.setdefault(number, part)
    order = list(finder)
    if not any(part.asks_for_past for part in parts):
        order = history.capped(order, {number: part.versions.of(number) for number, part in finder.items()})
    return [(number, finder[number]) for number in order]


def _lag(scene: Scene) -> Lag:
    store, view = scene.engine.store, scene.query.view
    unencoded = passages.count_unencoded(store, list(scene.voices) if view.scope else None, view.now)
    outdated = records.count_through(store, outdated_through(store), view.scope)
    return Lag(max(unencoded, outdated), imports.seconds_behind(store, view.scope))
