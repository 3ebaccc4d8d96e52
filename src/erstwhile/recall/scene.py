"""What every step of one recall shares: a snapshot of the store, seen through the query's view."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import current_cards
from erstwhile.models import Encoded, Encoder
from erstwhile.models.blas import single_threaded
from erstwhile.recall.query import Query
from erstwhile.store import passages, state
from erstwhile.store.passages import Card, Voice
from erstwhile.store.protocol import Search
from erstwhile.types import Kind, Source

Floats = NDArray[np.float32]
_KEPT_CARDS = 5_000
_UNSEEN_PASSAGES = 50
"""Added to a store's size, so that weights in a store of three records are on the usual scale."""


@dataclass
class Scene:
    """Lives inside one read transaction. `moment` is the query's `now`, or else the real present."""

    engine: Engine
    query: Query
    search: Search
    encoder: Encoder | None
    voices: dict[int, Voice]
    moment: int
    kept: dict[int, Card]
    """Cards that earlier recalls read."""
    _cards: dict[int, Card | None] = field(default_factory=dict)
    _counts: dict[int, int] = field(default_factory=dict)
    _encoded: dict[str, Encoded] = field(default_factory=dict)

    @property
    def off(self) -> frozenset[str]:
        """The features that are switched off."""
        return self.engine.off

    @property
    def has_calls(self) -> bool:
        """Whether any conversation in view may be an agent's work with tools."""
        voices = self.voices.values()
        return "exchanges" not in self.off and any((v.source, v.kind) == (Source.TOOL, Kind.MESSAGE) for v in voices)

    def encoded(self, question: str) -> Encoded | None:
        """What the encoder makes of a question, if there is one."""
        if self.encoder and question not in self._encoded:
            self._encoded[question] = self.encoder.question(question)
        return self._encoded.get(question)

    def counts(self, terms: Sequence[int]) -> dict[int, int]:
        """How many visible passages hold each term."""
        if new := [term for term in dict.fromkeys(terms) if term not in self._counts]:
            self._counts.update(zip(new, self.search.frequencies(new), strict=True))
        return {term: self._counts[term] for term in terms}

    def rarity(self, counts: Sequence[int]) -> Floats:
        """The inverse document frequency of terms that so many passages hold."""
        held = np.array(counts, np.float32)
        others = np.maximum(self.search.size - held, 0) + _UNSEEN_PASSAGES
        return np.asarray(np.log(1 + (others + 0.5) / (held + 0.5)), np.float32)

    def cards(self, ids: Sequence[int]) -> list[Card]:
        """Those of the passages that exist, in scope and by `now`. Filters are applied later: context is exempt."""
        if new := [id for id in ids if id not in self._cards]:
            now = self.query.view.now
            self._cards.update(dict.fromkeys(new))
            for card in self._fetch(new):
                if card.voice in self.voices and (now is None or card.at <= now):
                    self._cards[card.id] = card
        return [card for card in map(self._cards.get, ids) if card]

    def _fetch(self, ids: list[int]) -> list[Card]:
        held = [card for card in map(self.kept.get, ids) if card]
        missing = list(set(ids).difference([card.id for card in held]))
        fetched = current_cards(self.engine, missing) if missing else []
        if len(self.kept) > _KEPT_CARDS:
            self.kept.clear()
        self.kept.update({card.id: card for card in fetched if card.vector})
        return held + fetched


def _kept_cards(engine: Engine) -> dict[int, Card]:
    """An encoded card never changes, until a deletion or a rebuild starts a new generation."""
    generation = state.counters(engine.store)["generation"]
    held: tuple[int, dict[int, Card]] | None = engine.caches.get("cards")
    if held is None or held[0] != generation:
        held = engine.caches["cards"] = generation, {}
    return held[1]


@contextmanager
def open_scene(engine: Engine, query: Query, notices: list[str]) -> Iterator[Scene]:
    """A scene for the length of the block. What it must do without is added to `notices`."""
    store, view = engine.store, query.view
    with store.reading(), single_threaded():
        search = store.search(view)
        encoder = None
        try:
            encoder = engine.encoder() if search.size else None
        except ModelError as error:
            notices.append(f"searched by keyword only: {error}")
        moment = engine.now() if view.now is None else view.now
        voices = passages.voices(store, view.scope, view.now)
        yield Scene(engine, query, search, encoder, voices, moment, _kept_cards(engine))
