"""Find the rules that are like a prompt. Years of history hold thousands, so their terms and vectors stay loaded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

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
_MOST_SCOPES = 32


class _Entry(NamedTuple):
    """A record's card with the terms of its rules alone, and a hash of each rule's wording."""

    card: Card
    wordings: list[int]


@dataclass(frozen=True)
class _Index:
    """The rules that one scope sees. `groups` numbers the rows of `pool`, alike where they share a wording."""

    generation: int = -1
    checksum: tuple[int, int] | None = None
    entries: dict[tuple[rules.Span, ...], _Entry] = field(default_factory=dict)
    pool: Pool | None = None
    groups: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))


def nearest(scene: Scene, subject: str) -> Iterator[tuple[Rule, float]]:
    """The rules in force that are like a subject, likest first, each with how like it is."""
    engine, view = scene.engine, scene.query.view
    index = _index(engine, view.scope, scene.encoder is not None)
    if (pool := index.pool) is None or not (seen := np.isin(pool.voices, list(scene.voices))).any():
        return
    near = _SHARED_WORD * np.minimum(np.count_nonzero(pool.counts(list(set(terms(subject)))), axis=1), 2)
    if pool.vectors is not None and (encoded := scene.encoded(subject)):
        near += pool.vectors @ encoded.centred
    # The newest of one wording must come first, since it may turn the others round: "yarn, not npm".
    best = np.zeros(pool.size)
    np.maximum.at(best, index.groups[seen], near[seen])
    rows = np.flatnonzero(seen & (best[index.groups] >= _NEAR))
    nearness = dict(zip(pool.records[rows].tolist(), best[index.groups[rows]].tolist(), strict=True))
    spans = sorted(rules.standing(engine.store, view.scope, view.now, [*nearness]), key=lambda s: -nearness[s.record])
    yield from ((rule, nearness[number]) for number, rule in in_force(engine, by_record(spans), view.now))


def _index(engine: Engine, scope: str, encodes: bool) -> _Index:
    """An encoded card never changes, until a deletion or a rebuild starts a new generation."""
    store = engine.store
    generation, checksum = state.counters(store)["generation"], rules.checksum(store, scope)
    if not checksum[0]:
        return _Index()
    indexes: dict[str, _Index] = engine.caches.setdefault("rules", {})
    held = indexes.get(scope, _Index())
    held = held if held.generation == generation else _Index()
    if held.checksum == checksum and (not held.pool or not encodes or held.pool.encoded.all()):
        return held
    wanted = {number: tuple(spans) for number, spans in by_record(rules.every(store, scope)).items()}
    entries = {spans: one for spans in wanted.values() if (one := held.entries.get(spans)) and one.card.vector}
    if new := [number for number, spans in wanted.items() if spans not in entries]:
        rows = records.by_numbers(store, new)
        for card in current_cards(engine, [number << PASSAGE_BITS for number in new]):
            said = [terms(rows[card.record].text[start:stop]) for _, start, stop in wanted[card.record]]
            slim = card._replace(terms=np.fromiter(chain(*said), np.uint32).tobytes(), marks=b"", tokens=None)
            entries[wanted[card.record]] = _Entry(slim, [hash(frozenset(own)) for own in said])
    pool = Pool([one.card for one in entries.values()]) if entries else None
    if len(indexes) >= _MOST_SCOPES:
        indexes.clear()
    indexes[scope] = held = _Index(generation, checksum, entries, pool, _groups(list(entries.values())))
    return held


def _groups(entries: list[_Entry]) -> np.ndarray:
    """For each entry, one that stands for all that shared wordings connect it to."""
    groups, first = np.arange(len(entries)), dict[int, int]()
    for row, entry in enumerate(entries):
        for other in {groups[first.setdefault(wording, row)] for wording in entry.wordings} - {row}:
            if groups[row] == row:
                groups[row] = other
            else:
                groups[groups == other] = groups[row]
    return groups
