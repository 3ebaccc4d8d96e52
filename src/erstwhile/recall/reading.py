"""The reader's stages: read the best candidates with the question, then rival answers with each other."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

import numpy as np

from erstwhile.language.excerpts import excerpt
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import QUESTION_WORDS
from erstwhile.recall.candidates import Candidates
from erstwhile.store import passages
from erstwhile.types import Source
from erstwhile.versions import answers, rivals
from erstwhile.versions.history import Versions, successors
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.statements import Statement

FRAGMENT_WORDS = 12
"""A turn this short may mean nothing without the one before it."""
_FOLLOWED = 3
"""The answers whose next turns and later versions are read too."""


class Budget(NamedTuple):
    """How much is read. `words` ends the first round between `fewest` and `most` turns; `further` bounds the second."""

    words: int
    fewest: int
    most: int
    further: int
    pairs: int


USUAL, DEEP = Budget(380, 7, 13, 3, 4), Budget(1600, 24, 32, 8, 12)


def question_of(found: Candidates) -> str:
    """The question as the reader is shown it."""
    text = found.inquiry.asked.text
    return text[slice(*excerpt(text, set(), QUESTION_WORDS))]


def read(found: Candidates, budget: Budget, also: Sequence[int] = ()) -> Candidates:
    """Read the best by score and by plain likeness, then what may continue or replace the answers among them.

    Those of `also` take turns with the best by likeness. A question that the reader cannot read leaves all unread.
    """
    question, reader = question_of(found), reader_for(found.scene.engine)
    if not found.order or not reader.can_read(question):
        return found
    alike = np.array(found.order)[np.argsort(-found.findings.proposals.match.topical[found.rows(found.order)])]
    turns = zip_longest(found.order[::2], found.order[1::2], alike.tolist(), also)
    queue = list(dict.fromkeys(filter(None, chain.from_iterable(turns))))[: budget.most]
    told = _statements(found, queue)
    if not reader.can_read(told[0].turn.text):
        return found
    sizes = accumulate(len(f"{question} {one.turn.text}".split()) for one in told)
    first = told[: max(budget.fewest, sum(size <= budget.words for size in sizes))]
    found = _with_answers(found, first)
    return _with_answers(found, _statements(found, _sequels(found)[: budget.further]))


def compare(found: Candidates, budget: Budget) -> Candidates:
    """Settle which of the answers have ended."""
    scene, versions = found.scene, found.versions
    if not found.answers or "history_rule" in scene.off:
        return found
    told = list(found.answers.values())
    settled = rivals.resolve(scene.engine, question_of(found), told, versions.standings, scene.moment, budget.pairs)
    since = versions.since | {number: answer.statement.since for number, answer in found.answers.items()}
    versions = Versions(settled.standings, since, versions.skips)
    return replace(found, versions=versions, changes=settled.changes)


def _statements(found: Candidates, numbers: list[int]) -> list[Statement]:
    if not numbers:
        return []
    asked, voices = found.inquiry.asked, found.scene.voices.values()
    # Where the operator is asked about by name, their unsigned turns are theirs too.
    operators = {voice.speaker for voice in voices if voice.source == Source.OPERATOR} - {"", "user"}
    user = min(operators).split()[0] if len(operators) == 1 and operators <= asked.speakers else "user"
    held = [found.pool.cards[row] for row in found.rows(numbers)]
    told = answers.statements(found.scene.engine, held, set(terms(asked.subject)), asked.speakers, user)
    # To a question that asks when, a date in the answer is the value and not the time from which it holds.
    return [one._replace(since=one.row.at if "when" in asked.cues else found.versions.since[one.row.n]) for one in told]


def _with_answers(found: Candidates, told: list[Statement]) -> Candidates:
    if not told:
        return found
    runs = passages.turns(found.scene.engine.store, [one.row.n for one in told])
    previous = {run[2]: run[1] for run in runs if run[1] and run[2]}
    new = answers.read(found.scene.engine, question_of(found), told)
    return replace(found, answers=found.answers | new, previous=found.previous | previous)


def _sequels(found: Candidates) -> list[int]:
    """Unread records that replaced the best answers, or that follow them briefly or in reply."""
    best = sorted(found.answers, key=found.chance, reverse=True)[:_FOLLOWED]
    best = list(dict.fromkeys([*(n for n in best if found.chance(n) >= rivals.MAY_ANSWER), *found.order[:1]]))
    after = {run[2]: run[3:] for run in found.findings.proposals.turns}
    pool, sequels = found.pool, list[int]()
    words, asks = pool.trait("words"), pool.trait("asks")
    for number in best:
        sequels += successors(number, found.versions)[:1]
        sequels += [link.later for link in found.versions.of(number).in_part]
        for place, turn in enumerate(after.get(number, ())):
            if turn and turn in pool.row_of:
                replies = not place and (asks[pool.row_of[number]] or found.chance(number) < rivals.ANSWERS)
                sequels += [turn] if replies or words[pool.row_of[turn]] <= FRAGMENT_WORDS else []
    unread = set(found.order) - found.answers.keys()
    return [number for number in dict.fromkeys(sequels) if number in unread]
