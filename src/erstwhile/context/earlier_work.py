"""Choose the earlier exchange that would help with a prompt, in a history of an agent's work.

The prompt is compared with whole exchanges and with its own conversation. Two networks, fitted on real coding
histories, give each request, closing reply and best-matching turn the chance that it is worth showing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from erstwhile.episodes import exchanges
from erstwhile.episodes.exchanges import Exchange, Part
from erstwhile.index import cards
from erstwhile.index.vectors import quantised
from erstwhile.language import prompts
from erstwhile.language.excerpts import excerpt
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import QUESTION_WORDS, TURN_WORDS, Input, Turn
from erstwhile.recall.pool import unit
from erstwhile.recall.ranking import log_odds, sigmoid
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.weights import Weights
from erstwhile.store import records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Period
from erstwhile.store.records import Row
from erstwhile.types import DAY, Source, State
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.standing import standings

OWN_TURNS = 60
"""Of the present conversation, the last turns that the prompt is read with."""
_READ_OF_PROMPT, _SEARCHED_TERMS, _BREADTH = 8_000, 32, 40
_LOADED, _WEIGHED, _READ = 16, 10, 6
"""Exchanges that are compared with the prompt, those that are weighed, and turns that the reader reads."""
_MOST_TURNS, _MOST_PASSAGES = 120, 16
"""Of one exchange and of one turn, in comparing."""
_TYPICAL_WEIGHT = 5.0
"""Of a stored term. Looking up the rarity of every word of every exchange would cost more than it tells."""
_OVER = (State.RETIRED, State.SUPERSEDED)
Vector = dict[int, float]
InView = Callable[[Row], bool]


class Offer(NamedTuple):
    """A turn that may be shown, and the passage of it that is nearest to the prompt."""

    exchange: Exchange
    turn: Row
    card: Card


@dataclass(frozen=True)
class Offers:
    """`signals` has a row for each of `offers`. `scopes` are those whose messages are an agent's work."""

    scopes: frozenset[str] = frozenset()
    subject: str = ""
    offers: list[Offer] = field(default_factory=list)
    signals: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    answers: dict[int, float] = field(default_factory=dict)
    """The reader's chance for the offers that it read, by place."""


class _Prompt:
    """A prompt as weighted terms, of its whole and of its `subject`, and as a vector."""

    def __init__(self, scene: Scene, text: str, subject: str) -> None:
        self.scene = scene
        whole, own = Counter(terms(text[:_READ_OF_PROMPT])), Counter(terms(subject))
        self.held = scene.counts([*whole, *own])
        self.rarity = {term: math.log((scene.search.size + 50) / (held + 0.5)) for term, held in self.held.items()}
        self.whole, self.subject = self._weighted(whole), self._weighted(own)
        self.mass = sum(self.rarity[term] for term in own) or 1.0
        use_vectors = scene.encoder and "semantic" not in scene.off
        self.vector = unit(scene.encoder.encode([subject])[0].vector) if scene.encoder and use_vectors else None

    def _weighted(self, counts: Counter[int]) -> Vector:
        weights = {term: (1 + math.log(count)) * self.rarity[term] for term, count in counts.items()}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    def likeness(self, held: Sequence[Card]) -> list[float]:
        """Of some passages together: to the whole, to the subject, in the subject's share, and in meaning."""
        counts = Counter(term for card in held for term in memoryview(card.terms).cast("I"))
        length = _TYPICAL_WEIGHT * math.hypot(*(1 + math.log(count) for count in counts.values())) or 1
        shared = {
            term: (1 + math.log(counts[term])) * self.rarity[term] / length for term in self.rarity if term in counts
        }
        cosines = [
            sum(own.get(term, 0) * weight for term, weight in shared.items()) for own in (self.whole, self.subject)
        ]
        share = sum(self.rarity[term] for term in self.subject if term in counts) / self.mass
        return [*cosines, share, float(self.nearness(held).max(initial=0))]

    def nearness(self, held: Sequence[Card]) -> Floats:
        """Each passage's cosine. Without vectors, its share of the subject's words stands in."""
        if self.vector is None or not all(card.vector for card in held):
            shares = [sum(self.rarity[term] for term in cards.terms_of(card) & self.subject.keys()) for card in held]
            return np.asarray(0.15 + 0.6 * np.array(shares, np.float32) / self.mass)
        vectors = np.frombuffer(b"".join(card.vector or b"" for card in held), np.int8).reshape(-1, len(self.vector))
        return np.asarray(unit(vectors.astype(np.float32)) @ self.vector)

    def search(self, within: Period | None) -> Iterable[list[int]]:
        """Rankings of records."""
        search = self.scene.search
        for weights in (self.subject, self.whole) if self.whole != self.subject else (self.subject,):
            best = sorted((term for term in weights if self.held[term]), key=weights.__getitem__)[-_SEARCHED_TERMS:]
            if best and "keyword" not in self.scene.off:
                yield (
                    search.matching(best, [weights[term] for term in best], _BREADTH, within) >> PASSAGE_BITS
                ).tolist()
        if self.vector is not None:
            yield (search.nearest(quantised(self.vector), _BREADTH, within) >> PASSAGE_BITS).tolist()


def gather(scene: Scene, text: str, own: Sequence[Row], in_view: InView) -> Offers:
    """What could be shown for a prompt. `own` are the turns before it in its conversation, in order."""
    store, subject = scene.engine.store, prompts.subject(text)
    if not scene.has_calls or not subject:
        return Offers()
    prompt, votes = _Prompt(scene, text, subject), Counter[int]()
    # A long conversation's own turns can fill a search, so what came before them is searched by itself too.
    for within in (None, Period(-(2**62), own[0].at)) if own else (None,):
        for ranking in prompt.search(within):
            votes.update({number: 1 / (5 + place) for place, number in reversed(list(enumerate(ranking)))})
    turns = records.openings(store, list(votes), exchanges.OPENING)
    work = exchanges.of_work(store, list(turns.values()), scene.query.view.now)
    backing: dict[Exchange, list[float]] = {}
    for number, vote in votes.most_common():
        if number in work and not in_view(turns[number]):
            backing.setdefault(work[number], []).append(vote)
    loaded = sorted(backing, key=lambda exchange: -sum(backing[exchange][:3]))[:_LOADED]
    found = Offers(frozenset(exchange.turns[0].scope for exchange in work.values()), subject)
    return _compared(found, prompt, text, loaded, own, set(votes), in_view)


def _compared(
    found: Offers,
    prompt: _Prompt,
    text: str,
    loaded: Sequence[Exchange],
    own: Sequence[Row],
    matched: set[int],
    in_view: InView,
) -> Offers:
    scene = prompt.scene
    kept = {
        e: [t for place, t in enumerate(e.turns) if place < _MOST_TURNS or t.n in matched or t is e.reply]
        for e in loaded
    }
    numbers = [turn.n for turns in kept.values() for turn in turns]
    held = _cards(scene, [*numbers, *(turn.n for turn in own)])
    ended = {n for n, one in standings(scene.engine, numbers, scene.query.view.now).items() if one.state in _OVER}
    whole = {e: prompt.likeness([card for turn in turns for card in held[turn.n]]) for e, turns in kept.items()}
    weighed = sorted(loaded, key=lambda exchange: -_blend(whole[exchange]))[:_WEIGHED]
    if not weighed:
        return found
    best, last = np.max([whole[e] for e in weighed], 0), np.min([whole[e] for e in weighed], 0)
    present = [card for turn in own for card in held[turn.n]]
    itself, own_terms = prompt.likeness(present), {term for card in present for term in cards.terms_of(card)}
    own_files = {file for exchange in exchanges.split(own) for file in exchange.files}
    # What has been typed before in nearly the same words is a routine, and its last answer tells nothing new.
    echo = max(_overlap(set(prompt.whole), held[e.request.n]) if e.request else 0 for e in weighed)
    unseen = sum(prompt.rarity[term] for term in prompt.subject if prompt.held[term] <= 1) / prompt.mass
    of_prompt = [
        *(np.log1p([len(text.split()), prompt.mass, len(own)]), itself, best, [max(echo - 0.5, 0), unseen]),
        ["?" in found.subject, prompts.read(text).leans, prompts.is_plan(text), not own],
    ]
    offers, signals = [], []
    for exchange in weighed:
        ends = [turn for turn in (exchange.request, exchange.reply) if turn]
        others = [turn for turn in kept[exchange] if turn not in ends and turn.n in matched]
        likeness = {turn.n: prompt.likeness(held[turn.n]) for turn in (*ends, *others)}
        its = whole[exchange]
        of_exchange = [
            *(
                its,
                its - best,
                its - last,
                np.subtract(its, itself),
                prompt.likeness([c for t in ends for c in held[t.n]]),
            ),
            np.log1p(
                [its[2] * prompt.mass, len(exchange.turns), len(exchange.files), len(own_files & {*exchange.files})]
            ),
            np.log1p([(scene.moment - exchange.turns[0].at) * 24 / DAY if scene.moment > exchange.turns[0].at else 0]),
            [sum(other.turns[0].at > exchange.turns[0].at for other in weighed) / len(weighed)],
            [_overlap(own_terms, [card for turn in ends for card in held[turn.n]])],
            np.log1p([_length(held[turn.n]) if turn else 0 for turn in (exchange.request, exchange.reply)]),
        ]
        for turn in (*ends, *sorted(others, key=lambda turn: -_blend(likeness[turn.n]))[:1]):
            if held[turn.n] and turn.n not in ended and not in_view(turn) and not prompts.only_steers(turn.text):
                nearness, call = prompt.nearness(held[turn.n]), exchange.calls.get(turn.n)
                of_turn = [
                    *(
                        likeness[turn.n],
                        np.subtract(likeness[turn.n], its),
                        [nearness[0], np.log1p(_length(held[turn.n]))],
                    ),
                    [*(exchange.part(turn.n) == part for part in Part), bool(call and call.commits)],
                ]
                offers.append(Offer(exchange, turn, held[turn.n][int(nearness.argmax())]))
                signals.append(np.concatenate([*of_turn, *of_exchange, *of_prompt]))
    return replace(found, offers=offers, signals=np.array(signals, np.float32))


def _cards(scene: Scene, numbers: Sequence[int]) -> dict[int, list[Card]]:
    held: dict[int, list[Card]] = {number: [] for number in numbers}
    for position in range(_MOST_PASSAGES):
        found = scene.cards([(number << PASSAGE_BITS) + position for number in numbers])
        for card in found:
            held[card.record].append(card)
        numbers = [card.record for card in found]
    return held


def _blend(likeness: Sequence[float]) -> float:
    return likeness[0] + likeness[1] + likeness[3]


def _length(held: Sequence[Card]) -> int:
    return cards.span(held[-1])[1] if held else 0


def _overlap(wanted: set[int], held: Sequence[Card]) -> float:
    own = {term for card in held for term in cards.terms_of(card)}
    return len(wanted & own) / (math.sqrt(len(wanted) * len(own)) or 1)


def reader_input(found: Offers, offer: Offer, text: str) -> Input:
    """What the reader is shown of an offer, whose whole record is `text`."""
    passage = cards.passage(offer.card, text)
    window = passage[slice(*excerpt(passage, set(terms(found.subject)), TURN_WORDS))]
    speaker = "user" if offer.turn.source == Source.OPERATOR else "assistant"
    return Input(Turn(speaker, window), found.subject[slice(*excerpt(found.subject, set(), QUESTION_WORDS))])


def read(scene: Scene, found: Offers, weights: Weights) -> Offers:
    """Have the reader read the likeliest offers. `ModelError` says why it cannot."""
    reader = reader_for(scene.engine)
    if not found.offers or not reader.can_read(found.subject):
        return found
    places = np.argsort(-weights.network("offer")(found.signals), kind="stable")[:_READ].tolist()
    rows = records.by_numbers(scene.engine.store, [found.offers[place].turn.n for place in places])
    inputs = [reader_input(found, found.offers[place], rows[found.offers[place].turn.n].text) for place in places]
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
