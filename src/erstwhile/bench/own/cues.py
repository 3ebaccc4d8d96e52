"""Reduce a record to a subject and a value: enough to write a question from, too little to copy."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from erstwhile.language.dates import find_dates
from erstwhile.language.entities import find_entities
from erstwhile.language.lexicon import CUES, NEVER_NAMES
from erstwhile.language.secrets import MASK
from erstwhile.language.terms import content_spans, terms, word
from erstwhile.settings import Settings
from erstwhile.types import Record

SUBJECT_WORDS = 4
READ_CHARACTERS, _LONGEST_SENTENCE, _LONGEST_VALUE = 4_000, 400, 60
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_QUANTITY = re.compile(r"(?<![\w./:=-])[$€£₹]?\d[\d,.:]{0,15}(?<![,.:])(?:%|[a-zA-Z]{1,3}\b)?(?![\w/-])|(?<==)\d+\b")
EMPTY_WORDS = NEVER_NAMES | CUES["social"]


@dataclass(frozen=True)
class Cue:
    """`subject` is in alphabetical order, so that it gives away no phrasing. `kind` says what `value` is."""

    subject: tuple[str, ...]
    value: str
    kind: str
    topic: str | None = None
    """What the work was about. None outside work."""


def cue(record: Record, frequencies: Mapping[int, int], settings: Settings) -> Cue | None:
    """The first statement in a record that has a value and at least two other words that say what it is about."""
    pieces = _SENTENCE_END.split(record.text[:READ_CHARACTERS])
    statements = [
        piece for piece in pieces if len(piece) <= _LONGEST_SENTENCE and "?" not in piece and MASK not in piece
    ]
    for sentence in statements:
        for value, kind in _values(sentence, record, settings):
            subject = _subject(sentence, value, frequencies)
            if len(value) <= _LONGEST_VALUE and terms(value) and len(subject) >= 2:
                return Cue(tuple(sorted(subject[:SUBJECT_WORDS], key=str.casefold)), value, kind)
    for sentence in statements:  # no name, number or date: the rarest word has to do
        if len(subject := _subject(sentence, "", frequencies)) > SUBJECT_WORDS:
            return Cue(tuple(sorted(subject[1 : SUBJECT_WORDS + 1], key=str.casefold)), subject[0], "word")
    return None


def _values(sentence: str, record: Record, settings: Settings) -> Iterator[tuple[str, str]]:
    dates = [found.text for found in find_dates(sentence, record.at, zone=settings.zone, order=settings.date_order)]
    yield from ((text, "date") for text in dates if any(map(str.isdigit, text)))
    for found in _QUANTITY.finditer(sentence):
        if not any(found[0] in date for date in dates):
            unit = re.match(r" (\w+)", sentence[found.end() :])
            yield found[0] + (unit[0] if unit and unit[1] in CUES["length"] else ""), "number"
    for entity in reversed(find_entities(sentence)):  # what a sentence is about tends to come before what it tells
        greeted = re.search(rf", {re.escape(entity.text)}\W*$|^\w+,? {re.escape(entity.text)}[,!]", sentence)
        is_code = word(entity.text).is_code
        if entity.certain and (is_code or not entity.text.islower()) and entity.text != record.speaker and not greeted:
            yield entity.text, "identifier" if is_code else "name"


def _subject(sentence: str, value: str, frequencies: Mapping[int, int]) -> list[str]:
    """The sentence's other words, rarest in the store first."""
    taken, rarity = set(terms(value)), {}
    for start, end in content_spans(sentence):
        text = sentence[start:end]
        own = terms(text)
        if len(text) > 1 and not text[0].isdigit() and word(text).bare not in EMPTY_WORDS and taken.isdisjoint(own):
            taken.update(own)
            rarity[text] = min((frequencies.get(term, 0) for term in own), default=0)
    return sorted(rarity, key=rarity.__getitem__)
