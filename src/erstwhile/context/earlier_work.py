"""Choose the earlier exchange that would help with a prompt, in a history of an agent's work.

Two networks, fitted on real coding histories, give each offer its chance: one before the reader and one after.
"""

from dataclasses import replace

import numpy as np

from erstwhile.context.offers import Offer, Offers
from erstwhile.episodes.exchanges import Exchange
from erstwhile.index import cards
from erstwhile.language.excerpts import excerpt
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import QUESTION_WORDS, TURN_WORDS, Input, Turn
from erstwhile.recall.ranking import log_odds, sigmoid
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.weights import Weights
from erstwhile.store import records
from erstwhile.types import Source
from erstwhile.versions.pairs import reader_for

_READ = 6
"""The offers that the reader reads."""
_DECIDING = 2
"""If one of so many of the first is in another language, the reader has no say."""


def reader_input(found: Offers, offer: Offer, text: str) -> Input:
    """What the reader is shown of an offer, whose whole record is `text`."""
    passage = cards.passage(offer.card, text)
    window = passage[slice(*excerpt(passage, set(terms(found.subject)), TURN_WORDS))]
    speaker = "user" if offer.turn.source == Source.OPERATOR else "assistant"
    return Input(Turn(speaker, window), found.subject[slice(*excerpt(found.subject, set(), QUESTION_WORDS))])


def read(scene: Scene, found: Offers, weights: Weights) -> Offers:
    """Have the reader read the likeliest offers. `ModelError` says why it cannot."""
    if not found.offers or not is_english(found.subject):
        return found
    reader = reader_for(scene.engine)
    places = np.argsort(-weights.network("offer")(found.signals), kind="stable")[:_READ].tolist()
    rows = records.by_numbers(scene.engine.store, [found.offers[place].turn.n for place in places])
    inputs = [reader_input(found, found.offers[place], rows[found.offers[place].turn.n].text) for place in places]
    if not all(is_english(one.turn.text) for one in inputs[:_DECIDING]):
        return found
    answers = [output.chance("answers") for output in reader.read(inputs)]
    return replace(found, answers=dict(zip(places, answers, strict=True)))


def read_inputs(found: Offers, weights: Weights) -> Floats:
    """For each offer: its first log odds, and what the reader made of it, of its exchange and of the best."""
    first, read = weights.network("offer")(found.signals), np.isin(np.arange(len(found.offers)), list(found.answers))
    odds = log_odds(np.array([found.answers.get(place, 0) for place in range(len(found.offers))]))
    same = np.array([[one.exchange is other.exchange for other in found.offers] for one in found.offers])
    beside = np.where(same & read, odds, odds.min()).max(1)
    signals = [first, first - first.max(), read, odds * read, beside * read, np.full(len(odds), odds.max()) * read]
    return np.array(signals, np.float32).T


def chances(found: Offers, weights: Weights) -> Floats:
    """Each offer's chance of being worth showing."""
    if not found.answers:
        return sigmoid(weights.network("offer")(found.signals))
    signals = read_inputs(found, weights)
    return sigmoid(signals[:, 0] + weights.network("offer_read")(signals))


def choose(found: Offers, weights: Weights) -> list[list[tuple[Offer, float]]]:
    """The exchanges to show, best first: of each, the turns that matter, in order, with their chances."""
    if not found.offers:
        return []
    first, second, beside = weights["offer_thresholds"].tolist()
    groups: dict[Exchange, list[tuple[Offer, float]]] = {}
    for offer, chance in sorted(
        zip(found.offers, chances(found, weights).tolist(), strict=True), key=lambda one: -one[1]
    ):
        if own := groups.get(offer.exchange):
            # A request is never shown without what came of it.
            concludes = offer.turn is offer.exchange.reply and own[0][0].turn is offer.exchange.request
            own += [(offer, chance)] * (concludes or chance >= beside * own[0][1])
        elif len(groups) < 2 and chance >= (second if groups else first):
            groups[offer.exchange] = [(offer, chance)]
    return [sorted(own, key=lambda one: (one[0].turn.at, one[0].turn.n)) for own in groups.values()]
