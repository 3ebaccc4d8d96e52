"""Examples from a real coding history: its evidence, wrongly proposed turns, and orders that are no rules."""

import random
from collections.abc import Iterator, Sequence

import histories
import numpy as np
from work import Trial

from erstwhile.bench.exams import Exam
from erstwhile.context import earlier_work
from erstwhile.context.offers import Offers
from erstwhile.index import cards
from erstwhile.knowledge import rule_reading
from erstwhile.language.excerpts import excerpt
from erstwhile.models import reading
from erstwhile.models.reader_input import TURN_WORDS, Input, Turn
from erstwhile.recall import work
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.reading import question_of
from erstwhile.recall.weights import Weights
from examples import Example

_RIGHT, _WRONG = 4, 5
"""The most turns of each kind for one question. A prompt gets one fewer."""
_AMONG_RIGHT, _AMONG_WRONG = 30, 14


def of_history(exam: Exam, unread: Sequence[Trial], weights: Weights, chance: random.Random) -> Iterator[Example]:
    """`weights` put the candidates in the order in which the reader would meet them."""
    said = {row["ref"]: row for row in exam.rows}
    for trial in unread:
        if isinstance(trial.found, Candidates):
            yield from _of_question(trial, work.rank(trial.found, weights), said, chance)
        elif trial.found.offers and trial.asked in exam.prompts and not histories.is_marginal(trial.asked):
            yield from _of_prompt(trial, trial.found, weights, said)
    for row in histories.without_rules(exam):
        for span in rule_reading.sentences(row["text"], reading.shipped()):
            yield Example(Input(Turn("user", row["text"][slice(*span)])), {"rule": 0.0})


def _of_question(trial: Trial, found: Candidates, said: dict[str, dict], chance: random.Random) -> Iterator[Example]:
    order = [number for number in found.order if number in found.exchanges]
    right = [number for number in order[:_AMONG_RIGHT] if number in trial.right][:_RIGHT]
    wrong = [number for number in order[:_AMONG_WRONG] if number not in trial.right | trial.stale]
    for number in right + chance.sample(wrong, min(_WRONG if trial.right else _WRONG - 2, len(wrong))):
        exchange = found.exchanges[number]
        row = said[exchange.turns[exchange.places[number]].ref]
        passage = cards.passage(found.pool.cards[found.pool.row_of[number]], row["text"])
        window = passage[slice(*excerpt(passage, set(found.inquiry.probe.terms), TURN_WORDS))]
        turn = Turn("user" if row["source"] == "operator" else "assistant", window)
        yield Example(Input(turn, question_of(found)), {"answers": float(number in right)})


def _of_prompt(trial: Trial, found: Offers, weights: Weights, said: dict[str, dict]) -> Iterator[Example]:
    offers = [found.offers[place] for place in np.argsort(-weights.network("offer")(found.signals))]
    right = [offer for offer in offers if offer.turn.n in trial.right]
    useful = {offer.exchange for offer in right}
    for offer in right[: _RIGHT - 1] + [offer for offer in offers if offer.exchange not in useful][: _WRONG - 1]:
        shown = earlier_work.reader_input(found, offer, said[offer.turn.ref]["text"])
        yield Example(shown, {"answers": float(offer.exchange in useful)})
