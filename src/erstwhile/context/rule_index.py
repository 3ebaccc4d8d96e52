"""Find the rules that are like a prompt. Years of history hold thousands, so their terms and vectors stay loaded."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import current_cards
from erstwhile.knowledge.rules import Rule, by_record, in_force
from erstwhile.language.terms import terms
from erstwhile.recall.pool import Pool
from erstwhile.recall.scene import Scene
from erstwhile.store import records, rules, state
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS

_NEAR, _SHARED_WORD = 0.3, 0.15
"""The cosine from which a rule is like a prompt, and what a word in common adds to that."""


@dataclass(frozen=True)
class _Index:
    """The rules of all scopes. A record's card has the terms of its rules alone."""

    generation: int = -1
    checksum: tuple[int, int] | None = None
    cards: dict[tuple[rules.Span, ...], Card] = field(default_factory=dict)
    pool: Pool | None = None


def nearest(scene: Scene, subject: str) -> Iterator[tuple[Rule, float]]:
    """The rules in force that are like a subject, likest first, each with how like it is."""
    engine, view = scene.engine, scene.query.view
    if (pool := _pool(engine, scene.encoder is not None)) is None:
        return
    if not (seen := np.isin(pool.voices, list(scene.voices))).any():
        return
    near = _SHARED_WORD * np.minimum(np.count_nonzero(pool.counts(list(set(terms(subject)))), axis=1), 2)
    if pool.vectors is not None and (encoded := scene.encoded(subject)):
        near += pool.vectors @ encoded.centred
    rows = np.flatnonzero(seen & (near >= _NEAR))
    nearness = dict(zip(pool.records[rows].tolist(), near[rows].tolist(), strict=True))
    spans = sorted(rules.standing(engine.store, view.scope, view.now, [*nearness]), key=lambda s: -nearness[s.record])
    yield from ((rule, nearness[number]) for number, rule in in_force(engine, by_record(spans), view.now))


def _pool(engine: Engine, encodes: bool) -> Pool | None:
    """An encoded card never changes, until a deletion or a rebuild starts a new generation."""
    store = engine.store
    generation, checksum = state.counters(store)["generation"], rules.checksum(store)
    held: _Index = engine.caches.get("rules", _Index())
    held = held if held.generation == generation else _Index()
    if held.checksum == checksum and (not held.pool or not encodes or held.pool.encoded.all()):
        return held.pool
    wanted = {number: tuple(spans) for number, spans in by_record(rules.every(store)).items()}
    cards = {spans: card for spans in wanted.values() if (card := held.cards.get(spans)) and card.vector}
    if new := [number for number, spans in wanted.items() if spans not in cards]:
        rows = records.by_numbers(store, new)
        for card in current_cards(engine, [number << PASSAGE_BITS for number in new]):
            said = " ".join(rows[card.record].text[start:stop] for _, start, stop in wanted[card.record])
            own = np.array(terms(said), np.uint32).tobytes()
            cards[wanted[card.record]] = card._replace(terms=own, marks=b"", tokens=None)
    pool = Pool(list(cards.values())) if cards else None
    engine.caches["rules"] = _Index(generation, checksum, cards, pool)
    return pool
