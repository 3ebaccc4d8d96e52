"""From a record's text to one card for each of its passages."""

import re
import struct
from array import array
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
import Stemmer

from erstwhile.index.calendar import date_marks
from erstwhile.language import lexicon
from erstwhile.language.dates import Mention, find_dates
from erstwhile.language.entities import entities_among
from erstwhile.language.passages import PASSAGE_BYTES, split_passages
from erstwhile.language.spelling import ends
from erstwhile.language.terms import TOKEN, word
from erstwhile.language.traits import TRAITS, count_traits
from erstwhile.models.english import language_of
from erstwhile.settings import Settings
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.store.records import Row, key_of
from erstwhile.types import from_micros, to_micros

PROFILE = np.dtype(
    [
        *(("start", "<u4"), ("stop", "<u4"), ("thread", "<i8"), ("since", "<i8")),
        *(("language", "u1"), ("traits", "u1", (len(TRAITS),))),
    ]
)
"""A card's `profile`: its place in the text, its session, from when it holds in the world, its language and traits."""
DATE = np.dtype([("start", "<i8"), ("end", "<i8"), ("role", "u1"), ("vague", "?")])
"""One entry of a card's `dates`."""
ROLES = ("on", "from", "until", "before", "after")

_REVISION = 4
"""Raise it with any change to the code that makes cards. A test fails until you do."""
_WORD_LISTS = [sorted(words) for words in (lexicon.STOP_WORDS, lexicon.NEVER_NAMES, *lexicon.CUES.values())]
ANALYSER = f"{crc32(repr((_REVISION, _WORD_LISTS, TRAITS, ROLES, PASSAGE_BYTES, Stemmer.version())).encode()):08x}"
"""The fingerprint of all that a card depends on. A store whose cards were made under another rebuilds them."""

_PROFILE_HEAD = struct.Struct("<IIqqB")
_DATE = struct.Struct("<qqB?")
_MOST_DATES = 8
_GIVES_VALUE = re.compile(
    r"\b(?:to|is|are|be|due|now|for|[a-z]+['’]s) (?:(?:on|now|the|next|this) ){0,3}$", re.IGNORECASE
)


def make_cards(row: Row, settings: Settings) -> list[Card]:
    """Cards without vectors, numbered from zero: `placed` gives them their record."""
    thread = None if row.session is None else _thread(row.scope, row.session)
    digest = crc32(" ".join(row.text.lower().split()).encode()) - 2**31
    said = from_micros(row.at)
    cards = []
    for position, (start, stop) in enumerate(split_passages(row.text)):
        text = row.text[start:stop]
        tokens = TOKEN.findall(text)
        entities = entities_among(tokens)
        mentions = find_dates(text, said, zone=settings.zone, order=settings.date_order)[:_MOST_DATES]
        leads: set[int] = set()
        marks = set(chain.from_iterable(map(_ends, tokens)))
        names, dates = 0, b""
        for entity in entities:
            leads.update(entity.leads)
            marks.update(entity.marks)
            names += entity.certain
        for mention in mentions:
            first, last = to_micros(mention.start), to_micros(mention.end)
            marks.update(date_marks(first, last))
            dates += _DATE.pack(first, last, ROLES.index(mention.role), mention.vague)
        traits = count_traits(tokens, names)
        since = to_micros(_holds_since(text, mentions, said, traits)) if mentions else row.at
        cards.append(
            Card(
                id=position,
                record=0,
                at=row.at,
                voice=0,
                thread=None if position else thread,
                digest=digest,
                vector=None,
                profile=_PROFILE_HEAD.pack(start, stop, thread or 0, since, language_of(text)) + traits,
                terms=b"".join(map(_packed_terms, tokens)),
                names=array("I", leads).tobytes(),
                marks=array("I", marks).tobytes(),
                dates=dates,
                tokens=None,
            )
        )
    return cards


def placed(cards: Sequence[Card], record: int, voice: int) -> list[Card]:
    """A record's cards under its number and voice."""
    return [Card((record << PASSAGE_BITS) + card.id, record, card.at, voice, *card[4:]) for card in cards]


def span(card: Card) -> tuple[int, int]:
    """Where a card's passage lies in its record's text."""
    start, stop, *_ = _PROFILE_HEAD.unpack_from(card.profile)
    return start, stop


def passage(card: Card, text: str) -> str:
    """A card's part of its record's text."""
    return text[slice(*span(card))]


def terms_of(card: Card) -> set[int]:
    """A passage's distinct terms."""
    return set(memoryview(card.terms).cast("I"))


def cosine(one: Card, other: Card) -> float:
    """How alike in meaning two encoded passages are."""
    first, second = (np.frombuffer(card.vector or b"", np.int8).astype(np.float32) for card in (one, other))
    return float(first @ second) / max(float(np.sqrt((first @ first) * (second @ second))), 1)


def since(card: Card) -> int:
    """From when what a passage says holds in the world."""
    return int(_PROFILE_HEAD.unpack_from(card.profile)[3])


def since_of_words(text: str, at: int, settings: Settings) -> int:
    """The same for a few words of a passage, whose other dates may be about other things."""
    said = from_micros(at)
    mentions = find_dates(text, said, zone=settings.zone, order=settings.date_order)
    return to_micros(_holds_since(text, mentions, said, count_traits(TOKEN.findall(text), 0))) if mentions else at


@lru_cache(maxsize=256)
def _thread(scope: str, session: str) -> int:
    return key_of(f"{scope}\0{session}")


@lru_cache(maxsize=60_000)
def _packed_terms(token: str) -> bytes:
    found = word(token)
    return array("I", found.stems + found.verbatim).tobytes()


@lru_cache(maxsize=60_000)
def _ends(token: str) -> tuple[int, ...]:
    return ends(word(token))


def _holds_since(text: str, mentions: Sequence[Mention], said: datetime, traits: bytes) -> datetime:
    """When a statement takes effect: the day that it says it does, else the day that it tells of, else when said.

    A day to come counts only where a change is announced. A date that is the value is not the time: "the deadline
    moved to 17 March" holds as soon as it is said.
    """
    dated = [mention for mention in mentions if not mention.vague]
    starts = [mention for mention in dated if mention.role == "from"]
    days = [mention for mention in dated if mention.role == "on" and mention.grain in ("day", "days", "week")]
    days = [mention for mention in days if not _is_value(text, mention)]
    announces = any(traits[TRAITS.index(name)] for name in ("change", "start", "stop"))
    told = starts or [mention for mention in days if mention.start <= said] or (days if announces else [])
    return told[0].start if told and not told[0].start <= said < told[0].end else said


def _is_value(text: str, mention: Mention) -> bool:
    lead = text[max(0, mention.span[0] - 30) : mention.span[0]]
    return bool(_GIVES_VALUE.search(lead) or _GIVES_VALUE.fullmatch(mention.text.partition(" ")[0] + " "))
