"""A second step for "why": search with the best explanation's own words, and ask the reader which find led to it."""

from dataclasses import replace

import numpy as np

from erstwhile.language.excerpts import Span
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import PASSAGE_WORDS, Input, Turn
from erstwhile.recall import ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.paths import direct
from erstwhile.recall.pool import Pool, match
from erstwhile.recall.probe import make_probe
from erstwhile.recall.proposing import propose
from erstwhile.recall.weights import Weights
from erstwhile.store.passages import Card
from erstwhile.versions import answers
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.statements import Statement

_EXPLANATIONS, _SUSPECTS = 2, 4
"""The explanations searched from, and the earlier records read with each."""


def explain(found: Candidates, weights: Weights) -> Candidates:
    """The candidates with the likely causes of their best explanations among them."""
    scene, inquiry = found.scene, found.inquiry
    if not found.answers or not ranking.asks_why(inquiry.intent) or "causal" in scene.off:
        return found
    promise = {n: found.scores[found.pool.row_of[n]] + np.log(found.chance(n) + 0.01) for n in found.answers}
    best = sorted(promise, key=promise.__getitem__, reverse=True)[:_EXPLANATIONS]
    suspects = {number: _suspects(found, number, best) for number in best}
    held = list({card.id: card for some in suspects.values() for card in some}.values())
    told = (
        {one.row.n: one for one in answers.statements(scene.engine, scene.query.view.now, held, set())} if held else {}
    )
    pairs = [(told[card.record], found.answers[n]) for n, some in suspects.items() for card in some]
    inputs = [Input(_cut(effect.statement, effect.span), "", _cut(cause, cause.span)) for cause, effect in pairs]
    causes: dict[int, float] = {}
    for (cause, _), output in zip(pairs, reader_for(scene.engine).read(inputs), strict=True):
        causes[cause.row.n] = max(causes.get(cause.row.n, 0), output.chance("causes"))
    if causes.keys() - found.pool.row_of.keys():
        wider = propose(
            scene, inquire(scene, weights, inquiry.asked.text, hyde=inquiry.hyde, also=[card.id for card in held])
        )
        if wider and found.answers.keys() <= wider.pool.row_of.keys():
            found = replace(wider, answers=found.answers, previous=found.previous)
    eligible = set(found.order)
    return replace(found, causes={number: chance for number, chance in causes.items() if number in eligible})


def _suspects(found: Candidates, number: int, explanations: list[int]) -> list[Card]:
    """The earlier passages that are most like what an explanation adds to the question."""
    scene, explanation = found.scene, found.answers[number].statement
    asked = set(found.inquiry.probe.terms)
    probe = make_probe(scene, " ".join(one for one in explanation.turn.text.split() if asked.isdisjoint(terms(one))))
    near = scene.cards(sorted({*direct.keyword(scene, probe), *direct.semantic(scene, probe.vector)}))
    near = [card for card in near if card.at <= explanation.row.at and card.record not in explanations]
    near = [card for card in near if scene.voices[card.voice].passes(scene.query.view)]
    if not near:
        return []
    return [near[row] for row in np.argsort(-match(Pool(near), probe).topical, kind="stable")[:_SUSPECTS]]


def _cut(statement: Statement, span: Span) -> Turn:
    return statement.around(span, PASSAGE_WORDS).turn
