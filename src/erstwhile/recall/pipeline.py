"""Run one query. Each of its parts goes through the stages, and the parts take turns in the result.

propose -> fold -> read -> explain -> compare -> settle -> rerank -> arrange -> judge

`work` orders the turns of an agent's work before the reading and after it.
"""

from dataclasses import replace
from itertools import zip_longest

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import outdated_through
from erstwhile.language.questions import split_parts
from erstwhile.recall import askings, folding, lookup, reading, recap, sessions, verdict, work
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.comparing import compare, settle
from erstwhile.recall.explaining import explain
from erstwhile.recall.hyde import hypothetical
from erstwhile.recall.inquiry import Inquiry, inquire
from erstwhile.recall.presenting import make_hits, make_reading
from erstwhile.recall.proposing import propose
from erstwhile.recall.query import Query
from erstwhile.recall.reranking import arrange, rerank
from erstwhile.recall.results import Lag, Recall, Verdict
from erstwhile.recall.scene import Scene, open_scene
from erstwhile.recall.weights import Weights, in_force
from erstwhile.store import imports, passages, records
from erstwhile.versions import history

_CROWD, _WIDE = 25, 200


def recall(engine: Engine, query: Query, weights: Weights | None = None) -> Recall:
    """Answer a query from one snapshot of the store, by default with the weights in force."""
    notices: list[str] = []
    imagined = hypothetical(engine, query.question, notices)
    query = replace(query, unseen=askings.being_answered(engine, query))
    with open_scene(engine, query, notices) as scene:
        weights = weights or in_force(engine)
        hyde = scene.encoder.encode([imagined])[0].centred if imagined and scene.encoder else None
        texts = [query.question] if "ranking" in engine.off else split_parts(query.question)
        inquiries = [inquire(scene, weights, text, hyde=hyde) for text in texts]
        conversations = recap.asked_for(scene, inquiries[0]) if len(texts) == 1 else []
        if hits := recap.hits(scene, inquiries[0], conversations):
            judged = verdict.Judgement(Verdict.FOUND, 1.0, None)
        else:
            proposed = [_proposed(scene, weights, inquiry) for inquiry in inquiries]
            parts = [part and ordered(studied(part, weights, notices), weights) for part in proposed]
            judged = verdict.judge(weights, inquiries, parts)
            hits = make_hits(
                scene, weights, _merged([folding.unfolded(part, query.k) for part in parts if part])[: query.k]
            )
        if exact := lookup.exact_hits(scene):
            hits, judged = lookup.ahead_of(exact, hits, query.k), lookup.judged(query.question, exact, judged)
        return Recall(
            verdict=judged.verdict,
            strength=judged.strength,
            hits=hits,
            reading=make_reading(scene, inquiries),
            lag=_lag(scene),
            missing=None if judged.verdict == Verdict.FOUND else judged.missing,
            notices=tuple(dict.fromkeys(notices)),
            sessions=tuple(sessions.described(engine, one, query.view.now) for one in conversations),
        )


def _proposed(scene: Scene, weights: Weights, inquiry: Inquiry) -> Candidates | None:
    """The candidates without askings and repeats. Where repeats have crowded the search, it is made again, wider."""
    found = propose(scene, inquiry)
    found = found and folding.fold(askings.without_askings(found))
    if found and sum(map(len, found.repeats.values())) >= _CROWD and scene.query.k < _WIDE:
        scene = replace(scene, query=replace(scene.query, k=_WIDE))
        return _proposed(scene, weights, inquire(scene, weights, inquiry.asked.text, hyde=inquiry.hyde))
    return found


def studied(found: Candidates, weights: Weights, notices: list[str]) -> Candidates:
    """The candidates after the stages that need the reader. Without one they go on as they are."""
    if "ranking" in found.scene.off:
        return found
    found = work.rank(found, weights)
    budget = reading.budget_for(found)
    try:
        return compare(explain(reading.read(found, budget), weights), budget)
    except ModelError as error:
        notices.append(f"the hits were not read, so an outdated or unrelated one may lead: {error}")
        return replace(found, unread=True)


def ordered(found: Candidates, weights: Weights) -> Candidates:
    """The candidates after the stages that weigh what was read."""
    return work.complete(arrange(work.rerank(rerank(settle(found, weights), weights), weights)))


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
