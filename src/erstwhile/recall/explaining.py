"""A second step for "why": search with the best explanation's own words, and ask the reader which find led to it."""

from dataclasses import replace

import numpy as np

from erstwhile.language.excerpts import Span
from erstwhile.models.reader_input import PASSAGE_WORDS, Input, Turn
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

_SUSPECTS = (8, 4)
"""The earlier records that are read with the best explanation, and with the next."""


def explain(found: Candidates, weights: Weights) -> Candidates:
    """The candidates with the likely causes of their best explanations among them."""
    scene, inquiry = found.scene, found.inquiry
    if not found.answers or not found.asks_why or "causal" in scene.off:
        return found
    if found.is_of_work:  # an agent gives its reason in the exchange that acts on it
        return found
    promise = {n: found.scores[found.pool.row_of[n]] + np.log(found.chance(n) + 0.01) for n in found.answers}
    best = sorted(promise, key=promise.__getitem__, reverse=True)[: len(_SUSPECTS)]
    suspects = {number: _suspects(found, number)[:most] for number, most in zip(best, _SUSPECTS, strict=False)}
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
            dropped = set(found.pool.records[found.findings.table.eligible].tolist()) - set(found.order)
            kept = [n for n in wider.order if n not in dropped or n in causes]
            read = replace(wider, order=kept, answers=found.answers, previous=found.previous)
            found = replace(read, worth=found.worth, repeats=found.repeats)
    eligible = set(found.order)
    return replace(found, causes={number: chance for number, chance in causes.items() if number in eligible})


def _suspects(found: Candidates, number: int) -> list[Card]:
    """The earlier passages, those first that are most like an explanation and its question together."""
    scene, explanation = found.scene, found.answers[number].statement
    probe = make_probe(scene, f"{explanation.turn.text} {found.inquiry.asked.subject}")
    near = scene.cards(sorted({*direct.keyword(scene, probe), *direct.semantic(scene, probe.vector)}))
    near = [card for card in near if card.at <= explanation.row.at and card.record != number]
    near = [card for card in near if scene.voices[card.voice].passes(scene.query.view)]
    if not near:
        return []
    return [near[row] for row in np.argsort(-match(Pool(near), probe).topical, kind="stable")]


def _cut(statement: Statement, span: Span) -> Turn:
    return statement.around(span, PASSAGE_WORDS).turn
