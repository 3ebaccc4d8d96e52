"""Which of the agenda's items a question is about."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.language.agenda_questions import Asked
from erstwhile.language.terms import Word, terms, words
from erstwhile.models import Encoder
from erstwhile.models.runtime import Floats
from erstwhile.store import promises
from erstwhile.store.agenda_texts import Entry

_READ, _ENCODED = 1_000, 250
"""Characters of an item that are searched by their words, and by their meaning."""
_LATEST = 24
"""Items that are also matched by meaning, and by whom they were said to, where no words match."""
_HALF, _MOST = 0.5, 0.66
_ALIKE = 0.5
"""The cosine from which an item in other words is on the subject."""


class Match(NamedTuple):
    """An item that answers the question if it is `sure`, and otherwise is only on its subject."""

    entry: Entry
    fit: float
    sure: bool


def matches(engine: Engine, asked: Asked, entries: Sequence[Entry]) -> list[Match]:
    """The items on a question's subject, best first. One with no subject means all of the kinds that it names."""
    meant = [one for one in entries if not asked.kinds or one.kind in asked.kinds]
    if not asked.subject:
        return [Match(one, 1, True) for one in meant if asked.worded]
    wanted = {term for word in asked.subject for term in word.stems + word.verbatim}
    near = (one for one in entries if not wanted.isdisjoint(_terms(one.text, one.turn, one.speaker)))
    found = [match for one in near if (match := _by_words(asked, one))]
    if asked.worded and not any(match.sure for match in found):
        latest = sorted(meant, key=lambda one: -one.at)[:_LATEST]
        found = _by_listener(engine, asked, latest) or found or _by_meaning(engine, asked, latest)
    best = max((match.sure for match in found), default=False)
    return sorted((match for match in found if match.sure == best), key=lambda match: (-match.fit, -match.entry.at))


@lru_cache(maxsize=20_000)
def _terms(*texts: str | None) -> frozenset[int]:
    return frozenset(term for text in texts if text for term in terms(text[:_READ]))


def _holds(held: frozenset[int], word: Word) -> bool:
    return word.verbatim[0] in held if word.is_code and word.verbatim else held.issuperset(word.stems)


def _by_words(asked: Asked, entry: Entry, listener: str | None = None) -> Match | None:
    """A question that does not speak of the agenda must be in the item's own words to be answered by it."""
    own = _terms(entry.text)
    held = _terms(entry.text, entry.turn, entry.speaker) | _terms(listener) if asked.worded else own
    shared = sum(_holds(held, word) for word in asked.subject)
    of_question = shared / len(asked.subject)
    if of_question < (_HALF if asked.worded else _MOST) or not all(_holds(held, name) for name in asked.names):
        return None
    of_item = sum(_holds(own, word) for word in asked.subject) / max(len(words(entry.text[:_READ])), 1)
    if of_question < 1:
        sure = of_question >= _MOST and (of_item >= 1 or (shared > 2 and of_item >= _HALF))
    else:
        sure = asked.worded or shared > 1 or of_item >= 1
    return Match(entry, of_question + of_item / 2, sure and (not asked.kinds or entry.kind in asked.kinds))


def _by_listener(engine: Engine, asked: Asked, entries: Sequence[Entry]) -> list[Match]:
    """A promise to send "you" the report is made to whoever spoke before it, about what they said."""
    before = {one: promises.turn_before(engine.store, one.record, _ENCODED) for one in entries if one.record}
    found = (_by_words(asked, one, f"{turn.speaker or ''} {turn.text}") for one, turn in before.items() if turn)
    return [match for match in found if match and match.sure]


def _by_meaning(engine: Engine, asked: Asked, entries: Sequence[Entry]) -> list[Match]:
    """The likest item in other words, as long as it has the question's names and identifiers."""
    named = [one for one in entries if all(_holds(_terms(one.text, one.turn), name) for name in asked.names)]
    with suppress(ModelError):
        if named and "semantic" not in engine.off:
            encoder = engine.wanted_encoder()
            subject = _vector(encoder, " ".join(word.plain for word in asked.subject))
            found = [Match(one, float(_vector(encoder, one.text[:_ENCODED]) @ subject), False) for one in named]
            best = max(found, key=lambda match: match.fit)
            return [best] if best.fit >= _ALIKE else []
    return []


@lru_cache(maxsize=2_000)
def _vector(encoder: Encoder, text: str) -> Floats:
    return encoder.encode([text])[0].centred
