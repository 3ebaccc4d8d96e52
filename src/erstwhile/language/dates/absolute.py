"""Rules for dates named by the calendar: numbers, months, seasons, quarters and holidays.

Each rule takes the utterance and a position, and returns the expression that starts there, if any.
"""

import re
from collections.abc import Callable
from datetime import date, datetime

from erstwhile.language.dates.holidays import holiday_at, season
from erstwhile.language.dates.periods import (
    Period,
    calendar_day,
    containing,
    local,
    month_start,
    months,
    one_day,
    weekend_around,
)
from erstwhile.language.dates.tokens import MONTHLY, ONCE, YEARLY, Expression, Utterance, fixed
from erstwhile.language.dates.words import CLOCK_UNITS, FUNCTION_WORDS, MONTHS, RANGE_LINKS, UNITS, words
from erstwhile.language.instants import full_year

_YEAR_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNTED = UNITS.keys() - {"weekend", "night"} | CLOCK_UNITS.keys() | words("am pm a.m p.m o percent people times")


def year_at(said: Utterance, at: int) -> int | None:
    """The year written here as 2026 or '26."""
    word = said.words[at]
    if len(word) == 3 and word[0] == "'" and word[1:].isdecimal():
        return full_year(int(word[1:]))
    year = said.number(at)
    return year if year and 1500 <= year <= 2200 and said.words[at + 1] not in _COUNTED else None


def yearly(
    said: Utterance, stop: int, within: Callable[[int], list[Period]], kind: str = "", order: str | None = None
) -> Expression:
    """Something that each year has, tied to one year if the next words name it."""
    at = said.skip(stop, ",", "of", "in")
    year, after = year_at(said, at), at + 1
    if year is None and said.words[at + 1] == "year" and said.words[at] in _YEAR_STEPS:
        year, after = said.today.year + _YEAR_STEPS[said.words[at]], at + 2
    if year is not None:
        periods = within(year)
        return Expression(after, lambda _: periods, ONCE, order=order)

    def near(day: date) -> list[Period]:
        found = [period for year in range(day.year - 1, day.year + 2) for period in within(year)]
        if len(found) < 3:  # 29 February
            return [period for year in range(day.year - 4, day.year + 5) for period in within(year)]
        return found if found[0].end <= day else within(day.year - 2) + found

    return Expression(stop, near, YEARLY, kind, order=order)


def numeric(said: Utterance, at: int) -> Expression | None:
    """2026-04-03, 03/04/2026, 3.4.2026, 03-Apr-26, 23/04, 2026-04, 2019-2021, 2026."""
    word = said.words[at]
    if year := year_at(said, at):
        if re.fullmatch("q[1-4]", said.words[at + 1]):
            return fixed(at + 2, months(year, int(said.words[at + 1][1]) * 3 - 2, 3, "quarter"))
        return fixed(at + 1, months(year, 1, 12, "year"), "year")
    if not 3 <= len(word) <= 40 or word.isalnum():
        return None
    if match := re.fullmatch(r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)(t\d[\d:.z-]*)?", word):
        return _day(at, _stamp_day(said, at) if match[5] else calendar_day(int(match[1]), int(match[3]), int(match[4])))
    if (match := re.fullmatch(r"(\d\d?)[-/]([a-z]+)[-/](\d{4}|\d\d)", word)) and match[2] in MONTHS:
        return _day(at, calendar_day(full_year(int(match[3])), MONTHS[match[2]], int(match[1])))
    if match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)(?:\2([12]\d{3}|\d\d))?", word):
        return _day_and_month(said, at, match)
    if match := re.fullmatch(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])", word):
        return fixed(at + 1, months(int(match[1]), int(match[2])), "digits")
    if match := re.fullmatch(r"(0?[1-9]|1[0-2])/((?:19|20)\d\d)", word):
        return fixed(at + 1, months(int(match[2]), int(match[1])), "digits")
    if (match := re.fullmatch(r"((?:19|20)\d\d)-((?:19|20)\d\d)", word)) and match[1] < match[2]:
        return fixed(at + 1, Period(date(int(match[1]), 1, 1), date(int(match[2]) + 1, 1, 1), "year"), "year")
    return None


def _day(at: int, found: list[Period], kind: str = "stamp", order: str | None = None) -> Expression | None:
    return fixed(at + 1, found[0], kind, order=order) if found else None


def _stamp_day(said: Utterance, at: int) -> list[Period]:
    """The local day of an ISO timestamp, whose own offset may put it on another."""
    stamp = said.cased[at] + ("+" + said.words[at + 2] if said.words[at + 1] == "+" else "")
    try:
        return [one_day(local(datetime.fromisoformat(stamp), said.zone).date())]
    except ValueError:
        return []


def _day_and_month(said: Utterance, at: int, match: re.Match[str]) -> Expression | None:
    first, mark, second, year = int(match[1]), match[2], int(match[3]), match[4]
    day, month = (second, first) if second > 12 or (said.order == "mdy" and first <= 12) else (first, second)
    order = said.order if first != second and max(first, second) <= 12 else None
    if not calendar_day(2000, month, day):
        return None
    if year is None:
        if mark != "/":
            return None
        return yearly(said, at + 1, lambda year: calendar_day(year, month, day), "digits", order)
    if mark == "." and len(year) == 2 and len(match[0]) < 8:
        return None  # 3.4.12 is a version
    kind = "stamp" if mark == "/" or len(year) == 4 else "digits"
    return _day(at, calendar_day(full_year(int(year)), month, day), kind, order)


def _day_number(said: Utterance, at: int) -> tuple[int, int] | None:
    number = said.number(at)
    if number is None:
        return said.ordinal(at)
    return (number, at + 1) if 1 <= number <= 31 and len(said.words[at]) <= 2 else None


def _after_month(said: Utterance, at: int) -> int:
    """The position after a month's name, and after the stop of "Dec. 19"."""
    short = len(said.words[at]) <= 4 and said.words[at] not in ("may", "june", "july")
    return at + 2 if short and said.words[at + 1] == "." and said.words[at + 2][:1].isdecimal() else at + 1


def day_first(said: Utterance, at: int) -> Expression | None:
    """3 April 2026, the 3rd of April, the 3rd."""
    if not (number := _day_number(said, at)):
        return None
    day, stop = number
    name = said.skip(stop, "of", "-")
    plain, spelled = said.words[at].isdecimal(), said.words[at].isalpha()
    if (month := MONTHS.get(said.words[name])) and (name > stop or not spelled):
        kind = "verb" if said.cased[name] in ("may", "march") and name == stop else ""
        return yearly(said, _after_month(said, name), lambda year: calendar_day(year, month, day), kind)

    def near(around: date) -> list[Period]:
        firsts = (month_start(around.year, around.month + step) for step in range(-2, 3))
        return [period for first in firsts for period in calendar_day(first.year, first.month, day)]

    return Expression(stop, near, MONTHLY, "number" if plain else "ordinal")


def month_first(said: Utterance, at: int) -> Expression | None:
    """April 3rd, April 7-13 last year, April 2026, April."""
    month, stop = MONTHS[said.words[at]], _after_month(said, at)
    day_at = said.skip(stop, "the")
    number = _day_number(said, day_at)
    if number and not _is_day(said, day_at, number[1], needs_end=day_at > stop or said.words[day_at].isalpha()):
        number = None
    if not number:
        return yearly(said, stop, lambda year: [months(year, month)], "month")
    day, stop = number
    kind = "verb" if said.cased[at] in ("may", "march", "mar") else ""
    link = said.words[stop]
    last = _day_number(said, said.skip(stop + 1, "the")) if link in RANGE_LINKS or link in ("and", "&") else None
    if last and last[0] > day and _is_day(said, last[1] - 1, last[1], needs_end=link in ("and", "&")):
        between = link in RANGE_LINKS or said.words[at - 1] == "between" or last[0] == day + 1
        if between and said.words[said.skip(last[1], "of")] not in MONTHS:
            return yearly(said, last[1], lambda year: _days(year, month, day, last[0]), "range")
    return yearly(said, stop, lambda year: calendar_day(year, month, day), kind)


def _is_day(said: Utterance, at: int, stop: int, *, needs_end: bool) -> bool:
    """Whether the number after a month is its day, and not the count in "in April 3 people left"."""
    following = said.words[stop]
    if following in _COUNTED and said.words[at].isdecimal():
        return False
    return not needs_end or not following.isalpha() or following in FUNCTION_WORDS


def _days(year: int, month: int, first: int, last: int) -> list[Period]:
    return [Period(date(year, month, first), day.end, "days") for day in calendar_day(year, month, last)]


def named_season(said: Utterance, at: int) -> Expression:
    """Summer, the winter of 2025."""
    name = said.words[at]
    found = yearly(said, at + 1, lambda year: [season(name, year, said.place)], "season")
    if found.cycle == ONCE and (period := found.near(said.today)[0]).start.month == 12:
        # A season that straddles New Year goes by either year.
        return fixed(found.stop, period._replace(start=date(period.start.year, 1, 1), grain="year"), vague=True)
    return found


def quarter(said: Utterance, at: int) -> Expression:
    """Q3, Q3 2026, H1 2026."""
    size = 3 if said.words[at][0] == "q" else 6
    month = (int(said.words[at][1]) - 1) * size + 1
    return yearly(said, at + 1, lambda year: [months(year, month, size, "quarter")], "quarter")


def holiday(said: Utterance, at: int) -> Expression | None:
    """Christmas Eve, Easter 2025, Labor Day weekend, Thanksgiving week."""
    if not (found := holiday_at(said, at)):
        return None
    days, stop = found
    if said.words[at - 1] == "a" and said.words[at] in ("good", "new"):
        return None
    if said.words[at:stop] == ["new", "year"] and said.words[at - 1] not in ("the", "at", "over", "for", "since"):
        return None
    if said.words[stop] == "weekend":
        return yearly(said, stop + 1, lambda year: [weekend_around(days(year, said.place))])
    if said.words[stop] == "week":
        return yearly(said, stop + 1, lambda year: [containing(days(year, said.place).start, "week")])
    return yearly(said, stop, lambda year: [days(year, said.place)], "holiday")
