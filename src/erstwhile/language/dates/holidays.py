"""Holidays and seasons. Where countries differ, the time zone's name decides."""

from collections.abc import Callable
from datetime import date
from functools import cache

from erstwhile.language.dates.periods import DAY, SUNDAY, Period, months, nth_weekday, on_or_before, one_day
from erstwhile.language.dates.tokens import Tokens
from erstwhile.language.dates.words import SEASONS

Holiday = Callable[[int, str], Period]
"""Gives the days of a holiday, from the year and the zone's name."""

_OCEANIA = ("Australia/", "Pacific/Auckland")
_SOUTH = (*_OCEANIA, "Africa/Johannesburg", "America/Argentina", "America/Sao_Paulo", "America/Santiago")
_BRITISH_ISLES = ("Europe/London", "Europe/Dublin")
_CANADA = ("Canada/", *(f"America/{city}" for city in ("Toronto", "Vancouver", "Edmonton", "Winnipeg", "Halifax")))


def season(name: str, year: int, place: str) -> Period:
    """The three months of the season that starts in that year."""
    month = SEASONS[name]
    return months(year, (month + 5) % 12 + 1 if place.startswith(_SOUTH) else month, 3, "season")


def _on(month: int, day: int, days: int = 1) -> Holiday:
    return lambda year, _: Period(
        date(year, month, day), date(year, month, day) + DAY * days, "days" if days > 1 else "day"
    )


def _nth(month: int, weekday: int, nth: int, later: int = 0) -> Holiday:
    return lambda year, _: one_day(nth_weekday(months(year, month), weekday, nth) + DAY * later)


def _easter(later: int, days: int = 1) -> Holiday:
    def period(year: int, _: str) -> Period:
        from dateutil.easter import easter

        start = easter(year) + DAY * later
        return Period(start, start + DAY * days, "days" if days > 1 else "day")

    return period


def _regional(usual: Holiday, places: tuple[str, ...], there: Holiday) -> Holiday:
    return lambda year, place: (there if place.startswith(places) else usual)(year, place)


_HOLIDAYS: dict[str, Holiday] = {
    "new year day|new years day|new year's|new years": _on(1, 1),
    "new year eve|new years eve|nye|hogmanay": _on(12, 31),
    "new year": _on(12, 31, 8),
    "mlk day|martin luther king day": _nth(1, 0, 3),
    "burns night": _on(1, 25),
    "australia day": _on(1, 26),
    "republic day": _on(1, 26),
    "groundhog day": _on(2, 2),
    "waitangi day": _on(2, 6),
    "valentine day|valentines day|valentine's|valentines": _on(2, 14),
    "presidents day|president day|family day": _nth(2, 0, 3),
    "st patrick day|st patricks day|saint patrick day|st paddy day": _on(3, 17),
    "april fools day|april fool day|april fools": _on(4, 1),
    "shrove tuesday|pancake day|mardi gras": _easter(-47),
    "ash wednesday": _easter(-46),
    "mothering sunday": _easter(-21),
    "palm sunday": _easter(-7),
    "good friday": _easter(-2),
    "easter|easter sunday|easter day": _easter(0),
    "easter monday": _easter(1),
    "easter weekend": _easter(-2, 4),
    "easter holidays|easter break": _easter(-8, 16),
    "anzac day": _on(4, 25),
    "may day": _on(5, 1),
    "early may bank holiday|may bank holiday": _nth(5, 0, 1),
    "cinco de mayo": _on(5, 5),
    "mother day|mothers day": _regional(_nth(5, SUNDAY, 2), _BRITISH_ISLES, _easter(-21)),
    "memorial day|spring bank holiday|late may bank holiday": _nth(5, 0, -1),
    "father day|fathers day": _regional(_nth(6, SUNDAY, 3), _OCEANIA, _nth(9, SUNDAY, 1)),
    "victoria day": lambda year, _: one_day(on_or_before(date(year, 5, 24), 0)),
    "juneteenth": _on(6, 19),
    "canada day": _on(7, 1),
    "independence day": _regional(_on(7, 4), ("Asia/Kolkata", "Asia/Calcutta"), _on(8, 15)),
    "august bank holiday|summer bank holiday": _nth(8, 0, -1),
    "labor day|labour day": _nth(9, 0, 1),
    "columbus day|indigenous peoples day|canadian thanksgiving": _nth(10, 0, 2),
    "halloween": _on(10, 31),
    "bonfire night|guy fawkes night|guy fawkes day": _on(11, 5),
    "veterans day|remembrance day|armistice day": _on(11, 11),
    "remembrance sunday": _nth(11, SUNDAY, 2),
    "thanksgiving|thanksgiving day": _regional(_nth(11, 3, 4), _CANADA, _nth(10, 0, 2)),
    "black friday": _nth(11, 3, 4, 1),
    "cyber monday": _nth(11, 3, 4, 4),
    "christmas eve|xmas eve": _on(12, 24),
    "christmas|xmas|christmas day|xmas day": _on(12, 25),
    "christmas holidays|christmas break|christmas period|christmas time|christmastime": _on(12, 20, 15),
    "boxing day": _on(12, 26),
}
_NAMES = {name: holiday for names, holiday in _HOLIDAYS.items() for name in names.split("|")}
FIRST_WORDS = frozenset(name.replace("'", " ").split()[0] for name in _NAMES)


@cache
def _openings() -> frozenset[str]:
    return frozenset(" ".join(name.split()[:size]) for name in _NAMES for size in range(1, 5))


def holiday_at(tokens: Tokens, at: int) -> tuple[Holiday, int] | None:
    """The holiday with the longest name that starts here, and the position after it."""
    found, name = None, ""
    for stop in range(at + 1, at + 7):
        word = tokens.words[stop - 1]
        if word == "'s" and name + word in _NAMES:
            found = _NAMES[name + word], stop
        if word in ("'s", "'") or (word == "." and name == "st"):
            continue
        name = f"{name} {word}" if name else word
        if name not in _openings():
            break
        if name in _NAMES:
            found = _NAMES[name], stop
    return found
