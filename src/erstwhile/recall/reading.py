"""The stage in which the reader reads the best candidates with the question."""

from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from erstwhile.language.excerpts import excerpt
from erstwhile.language.questions import is_question
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import QUESTION_WORDS, TURN_WORDS, Input
from erstwhile.recall import ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.store import corrections
from erstwhile.versions import answers, rivals
from erstwhile.versions.history import successors
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.statements import Statement, is_reply

FRAGMENT_WORDS = 12
"""A turn this short may mean nothing without the one before it."""
_FOLLOWED = 3
"""The answers whose next turns and later versions are read too."""
_QUEUED = 16
"""Tokens that the shortest turn costs, which bounds how many are fetched."""
_LONG_REPLIES = 2
"""Of an assistant's long replies, those read before any other turn. They match many questions and answer few."""
_OF_A_STATE = 0.25
"""The chance that a question is about a state, from which its rival answers are sought out."""
_FRONT = 3
_SURE = 0.8
"""The chance of an answer after which the search for one ends."""


class Budget(NamedTuple):
    """Tokens, which time follows: for the best, for more if none answers surely, for what follows them, for pairs."""

    first: int
    more: int
    sequels: int
    pairs: int


PLAIN, STATE, DEEP = Budget(190, 260, 80, 120), Budget(600, 400, 200, 330), Budget(2400, 0, 600, 900)
WORK = Budget(750, 0, 0, 200)
"""Many turns of one piece of work are alike, and a sure answer says little of the rest."""


def budget_for(found: Candidates) -> Budget:
    """How much a recall reads."""
    if found.scene.query.deep:
        return DEEP
    if found.is_of_work:
        return WORK
    return STATE if found.inquiry.intent[ranking.STATE_INTENTS].sum() >= _OF_A_STATE else PLAIN


def question_of(found: Candidates) -> str:
    """The question as the reader is shown it. It cannot see when a turn was said, so dates are left to the ranking."""
    asked = found.inquiry.asked
    text = asked.undated if is_question(asked.text) else asked.text
    return text[slice(*excerpt(text, set(), QUESTION_WORDS))]


def read(found: Candidates, budget: Budget, *, rules: bool = False) -> Candidates:
    """Read the best by score and by plain likeness, then what may continue or replace the answers among them.

    With `rules`, or for what is not asked as a question, records worded as rules take turns with them: a rule seldom
    shares a word with an order. If the question or all the best turns are in another language, none is read. Where no
    turn answers and one of the first could not be read, the reading is dropped, since the answer may lie there.
    """
    reader_for(found.scene.engine)  # says at once if there is none
    if not found.order or not is_english(question_of(found)):
        return found
    if found.findings.proposals.causes.stated and {"why", "effect"} & found.inquiry.asked.cues and not rules:
        return found  # Somebody has said what the causes are, and they need not read as answers.
    queue = [n for n in _queue(found, rules or not is_question(question_of(found))) if n not in found.illegible]
    if found.illegible >= {*found.order[: 2 * _FRONT]}:
        return found
    told = _statements(found, queue[: budget.first // _QUEUED])
    unread, found = found, _with_answers(found, told, budget.first)
    if found.asks_why or max(map(found.chance, found.answers), default=0) < _SURE:
        rest = [number for number in queue if number not in found.answers]
        found = _with_answers(found, _statements(found, rest[: budget.more // _QUEUED]), budget.more)
    found = _with_answers(found, _statements(found, _sequels(found)[: budget.sequels // _QUEUED]), budget.sequels)
    needed = _SURE if found.order[0] in found.illegible else rivals.ANSWERS
    if max(map(found.chance, found.answers), default=0) < needed and found.illegible & {*found.order[:_FRONT]}:
        return unread
    astray = {number: found.answers[number]._replace(chance=0.0) for number in found.about_another([*found.answers])}
    return replace(found, answers=found.answers | astray)


def _queue(found: Candidates, rules: bool) -> list[int]:
    if found.is_of_work:
        return found.order
    rows, voices = found.rows(found.order), found.scene.voices
    replies = np.array([is_reply(voices[found.pool.voices[row]]) for row in rows])
    wordy = replies & (found.pool.trait("words")[rows] > TURN_WORDS) & ("you" not in found.inquiry.asked.cues)
    numbers, topical = np.array(found.order), found.findings.proposals.match.topical[rows]
    ranked = numbers[~wordy | (np.cumsum(wordy) <= _LONG_REPLIES)].tolist()
    alike = numbers[np.lexsort((-topical, wordy))].tolist()
    nearest = np.argsort(-found.findings.proposals.match.cosine[rows], kind="stable")
    worded = numbers[nearest[found.pool.trait("rule")[rows[nearest]] > 0]].tolist() if rules else []
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(ranked, alike, worded)))))


def _statements(found: Candidates, numbers: list[int]) -> list[Statement]:
    if not numbers:
        return []
    asked = found.inquiry.asked
    held = [found.pool.cards[row] for row in found.rows(numbers)]
    told = answers.statements(
        found.scene.engine,
        found.scene.query.view.now,
        held,
        set(terms(asked.subject)),
        asked.speakers,
        asked.operator or "user",
    )
    # To a question that asks when, a date in the answer is the value and not the time from which it holds.
    return [one._replace(since=one.row.at if "when" in asked.cues else found.versions.since[one.row.n]) for one in told]


def _with_answers(found: Candidates, told: list[Statement], tokens: int) -> Candidates:
    engine, question = found.scene.engine, question_of(found)
    if not (told := told[: reader_for(engine).fitting([Input(one.turn, question) for one in told], tokens)]):
        return found
    runs = corrections.turns(engine.store, [one.row.n for one in told])
    previous = {run[2]: run[1] for run in runs if run[1] and run[2]}
    new = answers.read(engine, question, told)
    return replace(found, answers=found.answers | new, previous=found.previous | previous)


def _sequels(found: Candidates) -> list[int]:
    """Unread records that replaced the best answers or follow them briefly, then later ones in the best one's words."""
    best = sorted(found.answers, key=found.chance, reverse=True)[:_FOLLOWED]
    best = [number for number in best if found.chance(number) >= rivals.MAY_ANSWER] or found.order[:1]
    after = {run[2]: run[3:] for run in found.findings.proposals.turns}
    pool, sequels = found.pool, list[int]()
    words, asks = pool.trait("words"), pool.trait("asks")
    for number in best:
        sequels += successors(number, found.versions)[:1]
        sequels += [link.later for link in found.versions.of(number).in_part]
        row = pool.row_of[number]
        for place, turn in enumerate(after.get(number, ())):
            if turn and turn in pool.row_of:
                waits = (asks[row] and words[row] <= TURN_WORDS) or found.chance(number) < rivals.ANSWERS
                sequels += [turn] if (waits and not place) or words[pool.row_of[turn]] <= FRAGMENT_WORDS else []
    unread = set(found.order) - found.answers.keys()
    return [number for number in dict.fromkeys([*sequels, *_later_mentions(found, best[0])]) if number in unread]


def _later_mentions(found: Candidates, number: int) -> list[int]:
    """A new value often comes with the old one's surroundings, such as a name, and without the question's."""
    if found.chance(number) < rivals.ANSWERS or budget_for(found) == PLAIN:
        return []
    answer, pool = found.answers[number], found.pool
    words = answer.statement.around(answer.span, FRAGMENT_WORDS).turn.text
    held = np.minimum(pool.counts(sorted({*terms(words), *found.inquiry.probe.terms})), 1)
    shared = held @ np.log((pool.size + 1) / (held.sum(0) + 1))
    speaks = [not is_reply(found.scene.voices[voice]) for voice in pool.voices]
    shared *= (pool.at > answer.statement.row.at) & speaks
    return [int(pool.records[row]) for row in np.argsort(-shared, kind="stable")[: 2 * _FOLLOWED] if shared[row]]
