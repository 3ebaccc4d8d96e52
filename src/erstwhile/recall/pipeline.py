"""Run one query. Each of its parts goes through the stages, and the parts take turns in the result.

propose -> read -> explain -> compare -> settle -> rerank -> arrange -> judge
"""

from dataclasses import replace
from itertools import zip_longest

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import outdated_through
from erstwhile.language.questions import split_parts
from erstwhile.recall import reading, verdict
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.comparing import compare, settle
from erstwhile.recall.explaining import explain
from erstwhile.recall.hyde import hypothetical
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.presenting import make_hits, make_reading
from erstwhile.recall.proposing import propose
from erstwhile.recall.query import Query
from erstwhile.recall.reranking import arrange, rerank
from erstwhile.recall.results import Lag, Recall, Verdict
from erstwhile.recall.scene import Scene, open_scene
from erstwhile.recall.weights import Weights, in_force
from erstwhile.store import imports, passages, records
from erstwhile.versions import history


def recall(engine: Engine, query: Query, weights: Weights | None = None) -> Recall:
    """Answer a query from one snapshot of the store, by default with the weights in force."""
    notices: list[str] = []
    imagined = hypothetical(engine, query.question, notices)
    with open_scene(engine, query, notices) as scene:
        weights = weights or in_force(engine)
        hyde = scene.encoder.encode([imagined])[0].vector if imagined and scene.encoder else None
        texts = [query.question] if "ranking" in engine.off else split_parts(query.question)
        inquiries = [inquire(scene, weights, text, hyde=hyde) for text in texts]
        proposed = [propose(scene, inquiry) for inquiry in inquiries]
        parts = [part and ordered(studied(part, weights, notices), weights) for part in proposed]
        judged = verdict.judge(weights, inquiries, parts)
        return Recall(
            verdict=judged.verdict,
            strength=judged.strength,
            hits=make_hits(scene, weights, _merged([part for part in parts if part])[: query.k]),
            reading=make_reading(scene, inquiries),
            lag=_lag(scene),
            missing=None if judged.verdict == Verdict.FOUND else judged.missing,
            notices=tuple(dict.fromkeys(notices)),
        )


def studied(found: Candidates, weights: Weights, notices: list[str]) -> Candidates:
    """The candidates after the stages that need the reader. Without one they go on as they are."""
    if "ranking" in found.scene.off:
        return found
    budget = reading.budget_for(found)
    try:
        return compare(explain(reading.read(found, budget), weights), budget)
    except ModelError as error:
        notices.append(f"the hits were not read, so an outdated or unrelated one may lead: {error}")
        return replace(found, unread=True)


def ordered(found: Candidates, weights: Weights) -> Candidates:
    """The candidates after the stages that weigh what was read."""
    return arrange(rerank(settle(found, weights), weights))


def _merged(parts: list[Candidates]) -> list[tuple[int, Candidates]]:
    finder: dict[int, Candidates] = {}
    for turn in zip_longest(*(part.order for part in parts)):
        for number, part in zip(turn, parts, strict=True):
            if number is not None:
                finder.setdefault(number, part)
    order = list(finder)
    if not any(part.wanted for part in parts):
        order = history.capped(order, {number: part.versions.of(number) for number, part in finder.items()})
    return [(number, finder[number]) for number in order]


def _lag(scene: Scene) -> Lag:
    store, view = scene.engine.store, scene.query.view
    unencoded = passages.count_unencoded(store, list(scene.voices) if view.scope else None, view.now)
    outdated = records.count_through(store, outdated_through(store), view.scope)
    return Lag(max(unencoded, outdated), imports.seconds_behind(store, view.scope))
