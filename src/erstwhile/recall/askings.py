"""Keep a question from answering itself: as the prompt that is being answered, or as an earlier asking of it."""

from dataclasses import replace

import numpy as np

from erstwhile.index.engine import Engine
from erstwhile.language import prompts
from erstwhile.language.questions import is_question
from erstwhile.language.terms import terms
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.query import Query
from erstwhile.store import episodes, hooks, records
from erstwhile.types import DAY, Kind, Source

_LONGEST_TURN = DAY // 4
_OPEN_TURNS, _LOOKED_AT, _READ = 4, 24, 2_000
_OF_QUESTION, _OF_TURN = 0.6, 0.33
"""The shares of their terms in which a question and an earlier asking of it agree."""


def being_answered(engine: Engine, query: Query) -> frozenset[int]:
    """The prompts that hooks have reported and no reply has followed.

    One that only tells something can be recalled at once, except by the agent that is `answering` it.
    """
    store, found = engine.store, set()
    if query.view.now is not None or (last := hooks.last_event(store)) is None or last < engine.now() - _LONGEST_TURN:
        return frozenset()
    said = episodes.requests(store, query.view.scope, last - _LONGEST_TURN, _OPEN_TURNS, _READ)
    for row in said:
        began, *ends = (hooks.latest(store, row.session or "", kind) for kind in ("prompt", "reply", "end"))
        if began and began.at <= row.at and all(end is None or end.at < began.at for end in ends):
            own = prompts.own_words(row.text)
            asks = is_question(own) or prompts.read(row.text).leans or {*terms(own)} == {*terms(query.question)}
            found |= {row.n} if asks or (query.answering and row is said[0]) else set()
    return frozenset(found)


def without_askings(found: Candidates) -> Candidates:
    """The candidates less the operator's turns that ask the same and tell nothing, unless the asking is asked about."""
    question, pool, voices = found.inquiry.asked.subject, found.pool, found.scene.voices
    if "ranking" in found.scene.off:
        return found
    near = found.order[:_LOOKED_AT]
    rows, held = found.rows(near), found.findings.proposals.match.held
    sharing = (held[rows].sum(1) >= _OF_QUESTION * held.shape[1]) & (held.shape[1] > 0)
    typed = {n for n, voice in voices.items() if (voice.source, voice.kind) == (Source.OPERATOR, Kind.MESSAGE)}
    alike = [near[place] for place in np.flatnonzero(sharing) if pool.voices[rows[place]] in typed]
    if not alike or prompts.asks_about_asking(question):
        return found
    wanted, askings = set(terms(question)), set()
    for number, row in records.openings(found.scene.engine.store, alike, _READ).items():
        own = set(terms(row.text))
        if prompts.only_asks(row.text) and len(own & wanted) >= _OF_TURN * len(own):
            askings.add(number)
    return replace(found, order=[number for number in found.order if number not in askings])
