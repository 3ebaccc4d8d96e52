"""The times that start the lines of a chat log, in any locale's digits, order and clock."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from erstwhile.errors import FormatError

_DATE = r"(?P<a>\d{1,4})(?P<mark>[./-]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{4}|\d\d?)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_LAYOUTS = (
    re.compile(rf"{_DATE}(?P<before>\D{{1,20}}){_CLOCK}(?P<after>\D{{0,16}})"),
    re.compile(rf"(?P<before>\D{{0,12}}){_CLOCK}(?P<after>\D{{1,16}}){_DATE}\.?"),
)
_OPENING = re.compile(r"[\u200e\u200f\ufeff]*(?:(\[)([^\]]{10,50})\]:?|([^\[\s].{9,49}?)(?:\s[-–]|:))\s")
_LANGUAGES = "en es de zh zh_Hant ko ja ar hi pt nl sv fi tr el he fa id ms th vi ru hu cs bn ta te mr gu ur"
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}


class Stamp(NamedTuple):
    """A date whose order is not yet known, and a time of day."""

    numbers: tuple[int, int, int]
    minute: str
    second: int | None

    def day(self, order: str) -> tuple[int, int, int]:
        """The year, month and day."""
        year, month, day = (self.numbers[place] for place in _ORDERS[order])
        return year + 2000 * (year < 100), month, day

    def text(self, order: str | None) -> str:
        """The time for a row. Without an order, the importer takes the locale's and says so."""
        year, month, day = self.day(order or "dmy")
        when = f"{year}-{month:02}-{day:02}" if order else f"{day}/{month}/{year}"
        return f"{when} {self.minute}:{self.second or 0:02}"


class Entry(NamedTuple):
    """A line that opens with a time, and the lines below it."""

    number: int
    opening: str
    stamp: Stamp | None
    """None for text above the first such line."""
    text: str


def _letters(text: str) -> str:
    return re.sub(r"[\s.,،]", "", text).casefold()


@lru_cache(maxsize=64)
def _period(word: str) -> str:
    """CLDR's name for a part of the day, such as `pm` or `evening1`. Empty for a word such as "at"."""
    import babel

    for language in _LANGUAGES.split():
        for width in ("abbreviated", "wide"):
            for name, spelled in babel.Locale.parse(language).day_periods["format"][width].items():
                if _letters(spelled) == word:
                    return str(name)
    return ""


def _hour(hour: int, words: Sequence[str]) -> int:
    for word in filter(None, map(_letters, words)) if hour <= 12 else ():
        if period := word if word in ("am", "pm") else _period(word):
            early = period.startswith(("am", "morning", "midnight")) or (period.startswith("night") and hour % 12 < 6)
            return hour % 12 + 12 * (not early)
    return hour


def _stamp(text: str) -> Stamp | None:
    text = " ".join(re.sub("[\u200e\u200f\u061c]", "", text).split())
    if not (found := _LAYOUTS[0].fullmatch(text) or _LAYOUTS[1].fullmatch(text)):
        return None
    minute = f"{_hour(int(found['hour']), (found['after'], found['before'])):02}:{int(found['minute']):02}"
    numbers = int(found["a"]), int(found["b"]), int(found["c"])
    return Stamp(numbers, minute, int(found["second"]) if found["second"] else None)


def entries(lines: Iterable[str]) -> Iterator[Entry]:
    """The entries of a log. Its first sets the layout, so that lines pasted into a message in another stay there."""
    entry, layout = Entry(1, "", None, ""), None
    below: list[str] = []
    for number, line in enumerate(lines, 1):
        found = _OPENING.match(line)
        shape = found and (found[1], found[0].rstrip()[-1] == ":")
        if found and layout in (None, shape) and (stamp := _stamp(found[2] or found[3])):
            if entry.stamp or "".join(below).strip():
                yield entry._replace(text="\n".join(below).rstrip())
            entry, below, layout, line = Entry(number, found[0], stamp, ""), [], shape, line[found.end() :]
        below.append(line.removesuffix("\n"))
    if entry.stamp or "".join(below).strip():
        yield entry._replace(text="\n".join(below).rstrip())


def _faults(stamps: Sequence[Stamp], order: str) -> tuple[int, int]:
    """How many dates are impossible in this order, and how often time would run backwards."""
    days, years = [], range(1990, datetime.now(UTC).year + 2)
    for one in stamps:
        try:
            days.append(date(*one.day(order)))
        except ValueError:
            continue
    days = [day for day in days if day.year in years]
    return len(stamps) - len(days), sum(later < earlier for earlier, later in pairwise(days))


def date_order(stamps: Sequence[Stamp]) -> str | None:
    """The order in which a log's dates exist and follow each other. None if day and month can change places."""
    faults = {order: _faults(stamps, order) for order in _ORDERS}
    best = min(faults, key=faults.__getitem__)
    if faults[best][0] * 2 > len(stamps):
        raise FormatError("its dates are not past days of the Gregorian calendar; export it with that calendar set")
    return None if best != "ymd" and faults["dmy"] == faults["mdy"] else best
