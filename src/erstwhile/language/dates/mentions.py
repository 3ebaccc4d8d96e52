"""Find the dates that a text mentions, and resolve them against when it was said."""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from erstwhile.language.dates import foreign, grammar
from erstwhile.language.dates.guards import stands_alone
from erstwhile.language.dates.nesting import ranged
from erstwhile.language.dates.periods import Period, local, midnight
from erstwhile.language.dates.relative import NAMED_DAYS
from erstwhile.language.dates.tense import FUTURE, PAST, choose, leaning, tense
from erstwhile.language.dates.tokens import MONTHLY, ONCE, Expression, Utterance
from erstwhile.language.dates.words import (
    CLOCK_UNITS,
    DAY_PARTS,
    MONTHS,
    NUMBERS,
    ORDINALS,
    RANGE_LINKS,
    ROLES,
    SEASONS,
    UNITS,
    WEEKDAYS,
    words,
)

LONGEST_TEXT = 200_000
# How many words back "the 22nd" looks for a month, and "the next day" for a day.
_MEMORY = 40

# Every date holds one of these words, or a digit.
_SIGNS = frozenset(
    word.encode()
    for word in (
        *MONTHS, *WEEKDAYS, *SEASONS, *UNITS, *DAY_PARTS, *NAMED_DAYS, *ORDINALS,
        *words("ago while awhile recently lately hours minutes hour christmas christmastime xmas easter thanksgiving"),
        *words("halloween nye hogmanay juneteenth valentine valentines mardi cinco"),
    )
)  # fmt: skip
_FOLD = bytes(
    ord(char.lower()) if char in string.ascii_letters else ord("0") if char in string.digits else ord(" ")
    for char in map(chr, range(256))
)
_COMMON = words("a an in some")
_AFTER_COMMON = {
    *UNITS, *CLOCK_UNITS, *NUMBERS, *words("a an few couple several some half about around just exactly another"),
}  # fmt: skip
_HEDGES = words("about around roughly exactly early late earlier later sometime")
_TWO_WORD_ROLES = {
    ("as", "of"): "from", ("as", "from"): "from", ("as", "at"): "on", ("up", "to"): "until", ("up", "until"): "until",
    ("prior", "to"): "before", ("ahead", "of"): "before", ("back", "in"): "on", ("back", "on"): "on",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Mention:
    """A date in a text.

    `start` and `end` are in UTC, half-open, and fall on midnights of the zone. They cover the date itself: for "until
    Friday" they cover Friday and `role` is "until". `span` holds the offsets of `text`, preposition included.
    `grain` is "day", "days", "week", "month", "season", "quarter" or "year". `role` is "on", "from", "until", "before"
    or "after". `vague` marks a generous guess. `order` is set when the configured order settled a date like 03/04.
    `language` is the code of the language whose rules read it; numeric dates count as "en".
    """

    start: datetime
    end: datetime
    span: tuple[int, int]
    text: str
    grain: str
    role: str = "on"
    vague: bool = False
    order: str | None = None
    language: str = "en"


class Resolved(NamedTuple):
    """A date as word positions: its preposition starts at `first`, and the date itself at `at`."""

    first: int
    at: int
    expression: Expression
    period: Period
    role: str


def find_dates(text: str, said: datetime, *, zone: tzinfo, order: str = "dmy", question: bool = False) -> list[Mention]:
    """The dates in the first 200,000 characters of a text, in text order. Never raises on any text.

    A weekday, a day of the month or a date without a year follows the tense of its clause. In a `question` it is the
    latest one not after `said`, unless the question is about the future. Only English has tenses here.
    """
    text = text[:LONGEST_TEXT]
    foreign_letters = not text.isascii() and foreign.has_foreign_letters(text)
    plain = foreign.with_plain_numbers(text) if foreign_letters else text
    folded = plain.encode("ascii", "replace").translate(_FOLD)
    ascii_words = folded.split()
    mentions = []
    try:
        if b"0" in folded or not _SIGNS.isdisjoint(ascii_words):
            mentions = list(_english(text, Utterance(plain, said, zone, order, question)))
        if languages := foreign.languages_in(text, ascii_words, foreign_letters):
            for span, period, language in foreign.read(text, languages, local(said, zone).date(), question):
                start, end = midnight(period.start, zone), midnight(period.end, zone)
                mentions.append(Mention(start, end, span, text[span[0] : span[1]], period.grain, language=language))
            mentions = _apart(mentions)
    except OverflowError:  # said at the very edge of the calendar
        return []
    return mentions


def _english(text: str, said: Utterance) -> Iterator[Mention]:
    for first, _, found, period, role in resolve(said):
        span = said.span(first, found.stop)
        start, end = midnight(period.start, said.zone), midnight(period.end, said.zone)
        yield Mention(start, end, span, text[span[0] : span[1]], period.grain, role, found.vague, found.order)


def _apart(mentions: list[Mention]) -> list[Mention]:
    """Of readings that overlap, the first to start, and of those the longest."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.span[0], -mention.span[1])):
        if not kept or kept[-1].span[1] <= mention.span[0]:
            kept.append(mention)
    return kept


def resolve(said: Utterance, lean: int | None = None) -> Iterator[Resolved]:
    """Each date in the utterance. `lean` overrides the tense of every clause."""
    rules = said.rules = grammar.rules()
    previous: Resolved | None = None
    taken = 0
    for at in [at for at, word in enumerate(said.words) if word in rules or "0" <= word < ":"]:
        # The commonest starters nearly always lead elsewhere, which the next word shows at little cost.
        following = said.words[at + 1]
        if at < taken or (said.words[at] in _COMMON and following.isalpha() and following not in _AFTER_COMMON):
            continue
        try:
            found = ranged(said, at)
            if not found or not stands_alone(said, at, found):
                if found and found.kind in ("weekday", "holiday"):
                    taken = (
                        found.stop
                    )  # nor is the Friday of "Black Friday deals" or of "every Monday to Friday" a date
                continue
            first, role = _introduction(said, at, taken, found)
            period = _period(said, first, at, found, previous, lean)
        except (ValueError, OverflowError):  # "9999 years ago" runs off the calendar
            continue
        if period and period.start < period.end and period.start.year >= 1000 and period.end.year <= 9000:
            if period.days == 1 and said.words[found.stop] in DAY_PARTS:
                found.stop += 1
            previous, taken = Resolved(first, at, found, period, role), found.stop
            yield previous
        elif found.kind != "that":
            taken = found.stop  # "31 February" does not mention February


def _introduction(said: Utterance, at: int, floor: int, found: Expression) -> tuple[int, str]:
    """Where the date's article and prepositions start, and the role that they give it."""
    first = at
    for optional in (("the", "that", "a") if said.words[at] in ("while", *UNITS, *DAY_PARTS) else ("the",), _HEDGES):
        if said.words[first - 1] in ("same", "following") and found.kind == "that" and first > floor:
            first -= 1
        if first > floor and said.words[first - 1] in optional:
            first -= 1
    word, earlier = said.words[first - 1], said.words[first - 2]
    role = "on"
    if word == "to" and {"been", "you"}.intersection(said.words[max(0, first - 4) : first]):
        pass  # "what have you been up to today?"
    elif first - 2 >= floor and (earlier, word) in _TWO_WORD_ROLES:
        first, role = first - 2, _TWO_WORD_ROLES[earlier, word]
    elif first - 2 >= floor and word in ("on", "in", "from") and earlier in ("starting", "beginning", "effective"):
        first, role = first - 2, "from"
    elif word == "in" and said.words[at] in NAMED_DAYS:
        pass  # "flew in yesterday"
    elif first > floor and (word in ROLES or word == "between"):
        first, role = first - 1, ROLES.get(word, "on")
    if role == "from" and said.words[first] == "from" and _is_range(said, at, found):
        role = "on"
    return first, "from" if said.words[found.stop] in ("onwards", "onward") else role


def _is_range(said: Utterance, at: int, found: Expression) -> bool:
    return found.kind == "range" or bool(RANGE_LINKS.intersection(said.words[at + 1 : found.stop - 1]) - {"-"})


def _period(
    said: Utterance, first: int, at: int, found: Expression, previous: Resolved | None, lean: int | None
) -> Period | None:
    if previous and at - previous.expression.stop > _MEMORY:
        previous = None
    if found.kind == "that":
        return found.near(previous.period.start)[0] if previous and not previous.expression.vague else None
    if previous and (borrowed := _in_named_month(said, found, previous)):
        return borrowed
    if found.kind == "the" and lean is None and _is_standing_day(said, at, found):
        return None
    periods = found.near(said.today)
    if found.cycle == ONCE or len(periods) < 2:
        return periods[0] if periods else None
    lead = said.words[first:at]
    if lean is None:
        lean = leaning(said, first, found.stop, lead, found.kind)
        if found.kind == "weekday" and lean in (PAST, FUTURE) and not said.question and "by" not in lead:
            # On a Friday, "I went on Friday" is a week ago: the speaker would have said "today".
            periods = [period for period in periods if period.days > 1 or period.start != said.today]
    return choose(periods, said.today, lean, found.cycle, strict=said.question)


def _is_standing_day(said: Utterance, at: int, found: Expression) -> bool:
    """ "Rent is due on the first of the month" is a schedule, unless a tense ties it to one month."""
    ranked = said.words[at] == "last" or said.ordinal(at) is not None
    return (
        ranked
        and not said.question
        and tense(said, at, found.stop) != PAST
        and "'ll" not in said.words[max(0, at - 9) : at]
    )


def _in_named_month(said: Utterance, found: Expression, previous: Resolved) -> Period | None:
    """ "The 22nd" and "the end of the month" belong to a month that was named just before."""
    if found.cycle != MONTHLY or previous.period.days > 31:
        return None
    named = said.words[previous.at : previous.expression.stop]
    if not any(word in MONTHS or word == "month" for word in named) and previous.expression.kind != "ordinal":
        return None
    if found.kind == "the" and previous.period.grain != "month":
        return None
    start = previous.period.start
    inside = [p for p in found.near(start) if (p.start.year, p.start.month) == (start.year, start.month)]
    if inside and previous.expression.kind == "ordinal" and inside[0].start < start:
        return None
    return inside[0] if inside else None
