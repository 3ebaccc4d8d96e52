"""Find, for a new passage, the few older ones that it could end or be ended by."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language.passages import PASSAGE_BYTES
from erstwhile.language.traits import NEWS, TRAITS
from erstwhile.store import beliefs, corrections, facts, passages, records
from erstwhile.store.ledger import Suspect
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, View
from erstwhile.store.records import Row
from erstwhile.types import Kind
from erstwhile.versions.statements import is_reply

LONGEST_NEWS = 2_000
"""Characters. Longer records are documents or pastes rather than somebody's news."""

_NEAREST, _KEPT = 24, 2
_LEAST_COSINE, _CLOSE_COSINE = 0.2, 0.15
_SHARED, BRIEF, _BRIEF_COSINE = 0.25, 12, 0.3
"""A plain change repeats this share of the old terms, or both speak of oneself in so few words and are this alike."""
_FRAGMENT_TERMS = 3
_FIRST_PASSAGES = 4
_NEWS = [TRAITS.index(name) for name in NEWS]
_CORRECTS, _WORDS, _OF_SELF = map(TRAITS.index, ("correct", "words", "me"))


def is_conversation(row: Row) -> bool:
    """Whether a record is somebody's own short words. Facts and inferred beliefs are replaced by their own rules."""
    return row.kind != Kind.DOC and len(row.text) <= LONGEST_NEWS and row.origin not in ("facts", beliefs.EXTRACTED)


def takes_part(row: Row) -> bool:
    """An assistant's long reply is advice, and is compared only when a question makes it matter."""
    return is_conversation(row) and not (is_reply(row) and len(row.text) > PASSAGE_BYTES)


def newsiest(engine: Engine, rows: Sequence[Row], most: int) -> tuple[list[Row], int]:
    """Up to `most` of the rows that take part, the likeliest to tell of a change first, and how many are left."""
    own = {row.n << PASSAGE_BITS: row for row in rows if takes_part(row)}
    found = sorted(passages.by_ids(engine.store, list(own)), key=lambda card: (-_newsiness(card), card.id))
    return [own[card.id] for card in found[:most]], max(0, len(found) - most)


def _newsiness(card: Card) -> float:
    return float(_traits(card)[_NEWS].sum()) / (len(card.terms) + 40)


def _traits(card: Card) -> np.ndarray:
    return np.frombuffer(card.profile[-len(TRAITS) :], np.uint8)


def _is_plain(one: Card, other: Card) -> bool:
    """Whether the later says that something changed, and plainly of the earlier's subject.

    With no question to go by, the reader is wrong about half of the other changes that it sees in a team's log.
    """
    old, new = sorted((one, other), key=lambda card: (card.at, card.id))
    if not _traits(new)[_NEWS].any():
        return False
    held = cards.terms_of(old)
    if len(held & cards.terms_of(new)) >= _SHARED * len(held):
        return True
    brief = all(_traits(card)[_WORDS] <= BRIEF and _traits(card)[_OF_SELF] for card in (old, new))
    return brief and cards.cosine(old, new) >= _BRIEF_COSINE


class Finder:
    """Searches one scope, or unless `own`, all that it sees. Make and use it inside one `reading` block."""

    def __init__(self, engine: Engine, scope: str, *, own: bool = True) -> None:
        self._store = engine.store
        self._search = engine.store.search(View(scope=scope))
        self._voices = {
            n for n, voice in passages.voices(engine.store, scope, None).items() if voice.scope == scope or not own
        }

    def suspects(self, rows: Sequence[Row]) -> Iterator[Suspect]:
        """The pairs that `rows` form with records written before them. The promise of a pair is its cosine."""
        for row in filter(takes_part, rows):
            for card in passages.of_record(self._store, row.n):
                found = self._partners(card, _is_plain) if card.vector else {}
                others = records.by_numbers(self._store, [id >> PASSAGE_BITS for id in found]) if found else {}
                keyed = facts.keys_of(self._store, list(others)) if others else {}
                for id, promise in found.items():
                    if takes_part(other := others[id >> PASSAGE_BITS]) and other.n not in keyed:
                        yield Suspect(row.n, other.n, card.id, id, promise)

    def rivals(self, row: Row) -> Iterator[Suspect]:
        """The pairs that a record's first passages form with older ones of any kind."""
        for card in passages.of_record(self._store, row.n)[:_FIRST_PASSAGES]:
            for id, promise in self._partners(card, lambda *_: True).items() if card.vector else ():
                yield Suspect(row.n, id >> PASSAGE_BITS, card.id, id, promise)

    def _partners(self, seeker: Card, allowed: Callable[[Card, Card], bool]) -> dict[int, float]:
        ids = self._search.nearest(np.frombuffer(seeker.vector or b"", np.int8), _NEAREST).tolist()
        older = [id for id in ids if id >> PASSAGE_BITS < seeker.record]
        near = [
            card
            for card in (passages.by_ids(self._store, older) if older else ())
            if card.vector and card.voice in self._voices and card.digest != seeker.digest and allowed(card, seeker)
        ]
        cosines = {card.id: cosine for card in near if (cosine := cards.cosine(card, seeker)) >= _LEAST_COSINE}
        chosen = {id: cosines[id] for id in sorted(cosines, key=lambda id: (-cosines[id], id))[:_KEPT]}
        # Where a thing changes often, its latest version is one among many that are as near.
        floor = max(cosines.values(), default=1) - _CLOSE_COSINE
        if close := [(card.at, card.id) for card in near if cosines.get(card.id, -1) > floor and card.at <= seeker.at]:
            chosen[max(close)[1]] = cosines[max(close)[1]]
        # "sorry, Thursday" shares nothing with what it corrects.
        if seeker.thread and len(cards.terms_of(seeker)) <= _FRAGMENT_TERMS and _traits(seeker)[_CORRECTS]:
            for number in filter(None, corrections.turns(self._store, [seeker.record])[0][1:2]):
                chosen.setdefault(number << PASSAGE_BITS, _LEAST_COSINE)
        return chosen
