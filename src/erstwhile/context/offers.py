"""Find the earlier exchanges that are like a prompt, and describe the turns of them that could be shown."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from erstwhile.context.likeness import Likeness
from erstwhile.episodes import exchanges
from erstwhile.episodes.exchanges import Exchange, Part
from erstwhile.index import cards
from erstwhile.language import prompts
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store import records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Period
from erstwhile.store.records import Row
from erstwhile.types import DAY, State
from erstwhile.versions.standing import standings

_LOADED, _WEIGHED = 16, 10
"""Exchanges that are compared with the prompt, and those of them that make offers."""
_MOST_TURNS, _MOST_PASSAGES = 120, 16
"""Of one exchange and of one turn, in comparing."""
_SAME_REQUEST = 0.9
"""The overlap in terms from which an earlier request is the prompt again. Only what came of it is offered."""
_BLEND = np.array([1, 1, 0, 1], np.float32)
"""Of the measures of `Likeness.of`: a rough score that needs no fitted weights."""
InView = Callable[[Row], bool]


class Offer(NamedTuple):
    """A request, a closing reply or an exchange's best other turn, and its passage that is nearest to the prompt."""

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


def gather(scene: Scene, text: str, own: Sequence[Row], in_view: InView) -> Offers:
    """What could be shown for a prompt. `own` are the turns before it in its conversation, in order."""
    if not scene.has_calls or not (subject := prompts.subject(text)):
        return Offers()
    store, like, votes = scene.engine.store, Likeness(scene, text, subject), Counter[int]()
    # A long conversation's own turns can fill a search, so what came before them is searched by itself too.
    for within in (None, Period(-(2**62), own[0].at)) if own else (None,):
        for ranking in like.search(within):
            votes.update({number: 1 / (5 + place) for place, number in reversed(list(enumerate(ranking)))})
    turns = records.openings(store, list(votes), exchanges.OPENING)
    work = exchanges.of_work(store, list(turns.values()), scene.query.view.now)
    backing: dict[Exchange, list[float]] = {}
    for number, vote in votes.most_common():
        if number in work and not in_view(turns[number]):
            backing.setdefault(work[number], []).append(vote)
    scopes = frozenset(exchange.turns[0].scope for exchange in work.values())
    if not backing:
        return Offers(scopes, subject)
    loaded = sorted(backing, key=lambda exchange: -sum(backing[exchange][:3]))[:_LOADED]
    comparison = _Comparison(like, loaded, own, set(votes))
    of_prompt = comparison.of_prompt(text, subject)
    made = [
        (offer, row) for one in comparison.weighed for offer, row in comparison.offers(one) if not in_view(offer.turn)
    ]
    signals = np.array([np.concatenate([row, of_prompt]) for _, row in made], np.float32)
    return Offers(scopes, subject, [offer for offer, _ in made], signals)


class _Comparison:
    """A prompt beside some exchanges and its own conversation. `matched` are the records that a search found."""

    def __init__(self, like: Likeness, loaded: Sequence[Exchange], own: Sequence[Row], matched: set[int]) -> None:
        self._like, self._own, self._matched = like, own, matched
        scene = like.scene
        kept = {
            one: [t for place, t in enumerate(one.turns) if place < _MOST_TURNS or t.n in matched or t is one.reply]
            for one in loaded
        }
        numbers = [turn.n for turns in kept.values() for turn in turns]
        self._cards = _cards(scene, [*numbers, *(turn.n for turn in own)])
        standing = standings(scene.engine, numbers, scene.query.view.now)
        self._ended = {n for n, one in standing.items() if one.state in (State.RETIRED, State.SUPERSEDED)}
        self._whole = {one: like.of(self._of(turns)) for one, turns in kept.items()}
        self.weighed = sorted(loaded, key=lambda one: -float(self._whole[one] @ _BLEND))[:_WEIGHED]
        measures = np.array([self._whole[one] for one in self.weighed])
        self._best, self._least, self._itself = measures.max(0), measures.min(0), like.of(self._of(own))
        self._own_terms = {term for card in self._of(own) for term in cards.terms_of(card)}
        self._own_files = {file for exchange in exchanges.split(own) for file in exchange.files}

    def of_prompt(self, text: str, subject: str) -> Floats:
        """How much the prompt says, how much of that is new, and how much its own conversation explains."""
        like = self._like
        # What has been typed before in nearly the same words is a routine, and its last answer tells nothing new.
        echo = max(_overlap(set(like.whole), self._of([one.request])) for one in self.weighed)
        unseen = sum(like.rarity[term] for term in like.subject if like.held[term] <= 1) / like.mass
        sizes = np.log1p([len(text.split()), like.mass, len(self._own)])
        shape = ["?" in subject, prompts.read(text).leans, prompts.is_plan(text), not self._own]
        return np.array([*sizes, *self._itself, *self._best, max(echo - 0.5, 0), unseen, *shape], np.float32)

    def offers(self, exchange: Exchange) -> Iterator[tuple[Offer, Floats]]:
        """An exchange's offers, each with its own signals and the exchange's."""
        ends = [turn for turn in (exchange.request, exchange.reply) if turn]
        others = [turn for turn in exchange.turns if turn not in ends and turn.n in self._matched]
        measures = {turn.n: self._like.of(self._cards[turn.n]) for turn in (*ends, *others)}
        of_exchange = self._of_exchange(exchange, ends)
        for turn in (*ends, *sorted(others, key=lambda turn: -float(measures[turn.n] @ _BLEND))[:1]):
            held = self._cards[turn.n]
            repeats = turn is exchange.request and _overlap(set(self._like.whole), held) >= _SAME_REQUEST
            if held and turn.n not in self._ended and not repeats and not prompts.only_steers(turn.text):
                nearness, call = self._like.nearness(held), exchange.calls.get(turn.n)
                own = [*measures[turn.n], *(measures[turn.n] - self._whole[exchange]), nearness[0], _size(held)]
                own += [*(exchange.part(turn.n) == part for part in Part), bool(call and call.commits)]
                yield Offer(exchange, turn, held[int(nearness.argmax())]), np.array([*own, *of_exchange], np.float32)

    def _of_exchange(self, exchange: Exchange, ends: Sequence[Row]) -> list[float]:
        its, began = self._whole[exchange], exchange.turns[0].at
        hours = max(self._like.scene.moment - began, 0) * 24 / DAY
        shared_files = len(self._own_files.intersection(exchange.files))
        return [
            *(*its, *(its - self._best), *(its - self._least), *(its - self._itself), *self._like.of(self._of(ends))),
            *np.log1p([its[2] * self._like.mass, len(exchange.turns), len(exchange.files), shared_files, hours]),
            sum(other.turns[0].at > began for other in self.weighed) / len(self.weighed),
            _overlap(self._own_terms, self._of(ends)),
            *(_size(self._of([turn])) for turn in (exchange.request, exchange.reply)),
        ]

    def _of(self, turns: Sequence[Row | None]) -> list[Card]:
        return [card for turn in turns if turn for card in self._cards[turn.n]]


def _cards(scene: Scene, numbers: Sequence[int]) -> dict[int, list[Card]]:
    held: dict[int, list[Card]] = {number: [] for number in numbers}
    for position in range(_MOST_PASSAGES):
        found = scene.cards([(number << PASSAGE_BITS) + position for number in dict.fromkeys(numbers)])
        for card in found:
            held[card.record].append(card)
        numbers = [card.record for card in found]
    return held


def _size(held: Sequence[Card]) -> float:
    return math.log1p(cards.span(held[-1])[1]) if held else 0


def _overlap(wanted: set[int], held: Sequence[Card]) -> float:
    own = {term for card in held for term in cards.terms_of(card)}
    return len(wanted & own) / (math.sqrt(len(wanted) * len(own)) or 1)
