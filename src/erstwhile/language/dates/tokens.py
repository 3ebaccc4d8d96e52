"""A text as the date grammar sees it, and what the grammar makes of a run of its words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from erstwhile.language.dates.periods import Period, local
from erstwhile.language.dates.words import DIGIT_ORDINALS, NUMBERS, ORDINALS

# How often an expression comes round, in days. In a range, the rarer end places the other.
WEEKLY, MONTHLY, YEARLY, ONCE = 7, 31, 366, 10**6
# Rules look a few words ahead and behind without checking bounds; both land in these empty words.
_PADDING = [""] * 12


@cache
def _splitter() -> re.Pattern[str]:
    day = r"\d\d?(?:st|nd|rd|th)?"
    return re.compile(
        r"([A-Za-z]++(?![\w/.:@-])"  # the common case first
        rf"|{day}(?=-(?:{day}|[A-Za-z]++)\b(?![-/.:]\d))"  # the 7 of "7-13" or "7-May"
        r"|\d\d?/\d\d?(?:/\d{2,4})?(?=-\d\d?/)|[Mm]id(?=-)"
        r"|'(?:s|ll|d|m|re|ve|t|\d\d)\b"
        # Identifiers, paths, amounts and numeric dates stay whole, so no part of one is read as a date.
        r"|[$£€#@/]?\w++(?:[/:@]\w++|\.(?![A-Z])\w++|-\d\w*+|(?<=\d)-\w++|,\d{3}\b)*+%?"
        r"|[^\s*_]|(?<=\S)(?=\r?\n))"
    )


class Tokens:
    """The words and marks of a text. `words` is in lower case; a line break is an empty word."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces = _splitter().split(text.replace("’", "'"))
        self.cased = self._pieces[1::2]
        self.count = len(self.cased)
        self.cased += _PADDING
        self.words = " ".join(self.cased).lower().split(" ")

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The character offsets of the words from `first` up to `stop`."""
        return self._offsets[2 * first], self._offsets[2 * stop - 1]

    def skip(self, at: int, *optional: str) -> int:
        """The position after those of the `optional` words that stand here, in that order."""
        for word in optional:
            if self.words[at] == word:
                at += 1
        return at

    def is_capital(self, at: int) -> bool:
        return self.cased[at][:1].isupper()

    def number(self, at: int) -> int | None:
        """A whole number of up to four digits."""
        word = self.words[at]
        return int(word) if len(word) <= 4 and word.isdecimal() else None

    def ordinal(self, at: int) -> tuple[int, int] | None:
        """The value of "3rd", "third" or "twenty-third", and the position after it."""
        word = self.words[at]
        if value := DIGIT_ORDINALS.get(word) or ORDINALS.get(word):
            return value, at + 1
        if word in ("twenty", "thirty"):
            at = self.skip(at + 1, "-")
            if value := ORDINALS.get(self.words[at]):
                return NUMBERS[word] + value, at + 1
        return None

    def quantity(self, at: int) -> "Quantity | None":
        """A count such as "3", "forty-five", "a", "half a" or "a couple of"."""
        word = self.words[at]
        if word in ("a", "an"):
            if self.words[at + 1] not in ("few", "couple"):
                return Quantity(1, at + 1, False)
            at, word = at + 1, self.words[at + 1]
        if loose := {"couple": 2, "few": 3, "several": 4, "some": 4}.get(word):
            return Quantity(loose, self.skip(at + 1, "of"), True)
        if word == "half" and self.words[at + 1] in ("a", "an"):
            return Quantity(0.5, at + 2, False)
        value: float | None = NUMBERS.get(word) or self.number(at)
        if len(word) == 3 and word[0].isdecimal() and word[1:] == ".5":
            value = float(word)
        if not value:
            return None
        after = self.skip(at + 1, "-")
        if value >= 20 and NUMBERS.get(self.words[after], 10) < 10:
            return Quantity(value + NUMBERS[self.words[after]], after + 1, False)
        if self.words[at + 1] in ("or", "-") and (upper := NUMBERS.get(self.words[at + 2]) or self.number(at + 2)):
            return Quantity((value + upper) / 2, at + 3, True)
        if self.words[at + 1 : at + 4] == ["and", "a", "half"]:
            return Quantity(value + 0.5, at + 4, False)
        return Quantity(value, at + 1, False)


class Quantity(NamedTuple):
    value: float
    stop: int
    vague: bool


class Utterance(Tokens):
    """Tokens, with when and where they were said."""

    def __init__(self, text: str, said: datetime, zone: tzinfo, order: str, question: bool = False) -> None:
        super().__init__(text)
        self.zone = zone
        self.place = str(zone)
        self.order = order
        self.question = question
        self.now = local(said, zone)
        self.today = self.now.date()
        self.rules: dict[str, list[Rule]] = {}
        self.depth = 0


@dataclass(slots=True)
class Expression:
    """Words that may name a date. `near` lists, in order, the periods that they can mean around a given day.

    `kind` names the check that the words must pass to count on their own: "May" and "the 3rd" are often no date,
    but need no check inside "the 3rd of May".
    """

    stop: int
    near: Callable[[date], list[Period]]
    cycle: int = ONCE
    kind: str = ""
    vague: bool = False
    order: str | None = None

    def then(self, stop: int, change: Callable[[Period], Period | None]) -> "Expression":
        """A longer expression, which means `change` of whatever this one means."""

        def near(day: date) -> list[Period]:
            return [changed for period in self.near(day) if (changed := change(period))]

        kind = self.kind if self.kind in ("that", "the") else ""
        return Expression(stop, near, self.cycle, kind, self.vague, self.order)


Rule = Callable[[Utterance, int], Expression | None]
"""Gives the expression that starts at a position, if there is one."""


def fixed(stop: int, period: Period, kind: str = "", vague: bool = False, order: str | None = None) -> Expression:
    """An expression with one meaning."""
    return Expression(stop, lambda _: [period], ONCE, kind, vague, order)
