"""Rules for a weekday, a unit or a part of another date: "the last Friday of March", "the week of 16 June"."""

from dataclasses import replace
from datetime import date

from erstwhile.language.dates import absolute, relative
from erstwhile.language.dates import periods as calendar
from erstwhile.language.dates.nesting import inner, ranged
from erstwhile.language.dates.periods import DAY, SATURDAY, SUNDAY, WEEK, Period, containing, one_day
from erstwhile.language.dates.tokens import WEEKLY, Expression, Quantity, Utterance, fixed
from erstwhile.language.dates.words import (
    DAY_PARTS,
    MONTHS,
    ORDINALS,
    RANGE_LINKS,
    SIDES,
    STEPS,
    UNITS,
    WEEKDAYS,
)

PARTS = {
    "early": "early", "start": "early", "beginning": "early", "mid": "mid", "middle": "mid", "late": "late",
    "end": "late", "earlier": "", "later": "", "rest": "",
}  # fmt: skip


def weekday_phrase(said: Utterance, at: int) -> Expression | None:
    """Friday, Friday the 15th, Friday of last week, the Friday before Easter, Friday week."""
    weekday = WEEKDAYS[said.words[at]]
    stop = at + 1 + (said.words[at + 1] in DAY_PARTS)
    word, following = said.words[stop], said.words[stop + 1]
    if word in SIDES and (base := inner(said, stop + 1)):
        return base.then(base.stop, lambda period: _beside(period, said.words[at], SIDES[word]))
    if (word, following) == ("before", "last"):
        return fixed(stop + 2, one_day(calendar.on_or_before(said.today - DAY, weekday) - WEEK))
    if (word, following) == ("after", "next"):
        return fixed(stop + 2, one_day(calendar.on_or_after(said.today + DAY, weekday) + WEEK))
    if (word, following) == ("just", "gone"):
        return fixed(stop + 2, one_day(calendar.on_or_before(said.today - DAY, weekday)))
    if word == "week" and following not in ("of", "beginning", "commencing"):
        return fixed(stop + 1, one_day(calendar.on_or_after(said.today, weekday) + WEEK))
    start = said.skip(stop, ",", "of", "in") if len(said.words[at]) > 4 else said.skip(stop, ".", ",")
    first = said.words[said.skip(start, "the")]
    if said.words[start + 1] in RANGE_LINKS and said.words[start + 2] in WEEKDAYS and said.number(start):
        day = absolute.day_first(said, start)  # "Monday 9 to Friday 13 March"
        return day and _falling_on(day, weekday)
    if first not in WEEKDAYS and (base := inner(said, start, longest=8)):
        if base.near(said.today)[0].days == 1:
            if first in MONTHS or first in ORDINALS or first[0].isdecimal():
                return _falling_on(base, weekday)
        elif not base.vague and (first in STEPS or word != ",") and (word == "of" or base.kind != "the"):
            return base.then(base.stop, lambda period: one_day(calendar.on_or_after(period.start, weekday)))

    def near(day: date) -> list[Period]:
        latest = calendar.on_or_before(day, weekday)
        return [one_day(latest - WEEK), one_day(latest), one_day(latest + WEEK)]

    return Expression(stop, near, WEEKLY, "weekday")


def _falling_on(base: Expression, weekday: int) -> Expression:
    """The weekday picks the month or year; if it fits none, the speaker mistook it and the date stands."""

    def near(day: date) -> list[Period]:
        periods = base.near(day)
        return [period for period in periods if period.start.weekday() == weekday] or periods

    return replace(base, near=near, kind="")


def _beside(period: Period, name: str, side: int) -> Period:
    """The weekday or unit just before or after a period."""
    if name in WEEKDAYS:
        return one_day(calendar.on_or_before(period.start - DAY if side < 0 else period.last + WEEK, WEEKDAYS[name]))
    unit = UNITS.get(name, "day")
    if unit == "weekend":
        after = calendar.weekend(calendar.on_or_after(period.end, SATURDAY))
        return calendar.weekend_before(period.start) if side < 0 else after
    grain = unit if unit in relative.CYCLES else "days"
    if side < 0:
        return Period(calendar.shift(period.start, -1, unit), period.start, grain)
    return Period(period.end, calendar.shift(period.end, 1, unit), grain)


def unit_phrase(said: Utterance, at: int) -> Expression | None:
    """The week of 16 June, the night before Easter, the week before last, the weekend."""
    name, word, following = said.words[at : at + 3]
    unit = UNITS.get(name, "day")
    if word in SIDES and (base := inner(said, at + 2)):
        return base.then(base.stop, lambda period: _beside(period, name, SIDES[word]))
    if (word, following) in (("before", "last"), ("after", "next")):
        return relative.stepped(said, at + 3, unit, 2 * SIDES[word])
    if word in ("of", "beginning", "starting", "commencing", "ending") and (base := _of_unit(said, at, unit)):
        return base
    if said.words[at - 1] in ("that", "same"):
        return relative.each(unit, at + 1, "that")
    if said.words[at - 1] == "following":
        return relative.each(unit, at + 1, "that", 1)
    if word == "end" or (word, following) == ("-", "end"):
        whole = relative.each(unit, said.skip(at + 1, "-", "end"), "")
        return whole.then(whole.stop, lambda period: calendar.part(period, "late")) if unit != "day" else None
    if name == "weekend":
        return relative.each(unit, at + 1, "weekend")
    return relative.each(unit, at + 1, "the") if said.depth > 1 and name == unit else None


def _of_unit(said: Utterance, at: int, unit: str) -> Expression | None:
    word, start = said.words[at + 1], said.skip(at + 2, "on")
    if unit in ("week", "weekend") and (days := ranged(said, start)) and days.kind == "range":
        return replace(days, kind="")
    if not (base := inner(said, start, longest=4 if unit in ("day", "week", "weekend") else 366)):
        return None
    if unit == "weekend":
        return base.then(base.stop, calendar.weekend_around)
    if unit != "week":
        return replace(base, kind="") if word == "of" else None

    def week(period: Period) -> Period:
        if word == "ending":
            return Period(period.end - WEEK, period.end, "week")
        if word != "of" or period.start.weekday() == SUNDAY:  # whoever names a week by its Sunday starts it there
            return Period(period.start, period.start + WEEK, "week")
        return containing(period.start, "week")

    return base.then(base.stop, week)


def nth_phrase(said: Utterance, at: int) -> Expression | None:
    """The last Saturday of the month, the first full week of March, the 3rd of next month, the second quarter."""
    nth, stop = (-1, at + 1) if said.words[at] in ("last", "final") else said.ordinal(at) or (0, at)
    if not nth:
        return None
    if said.words[said.skip(stop, "-", "to", "-")] == "last" and said.words[stop] != "last":
        nth, stop = -nth, said.skip(stop, "-", "to", "-") + 1
    month_at = said.skip(stop, "of")
    named = said.words[month_at] in STEPS or (month_at > stop and said.words[month_at] in ("the", "that"))
    if nth > 0 and named and (base := inner(said, month_at, 28, 31)):
        return base.then(base.stop, lambda month: _pick(month, "day", nth, 1, False))
    full = said.words[stop] == "full"
    count = said.quantity(stop + full) or Quantity(1, stop + full, False)
    name = said.words[count.stop]
    if name not in WEEKDAYS and name not in UNITS and name != "half":
        return None
    if said.words[count.stop + 1] in ("of", "in") and (base := inner(said, count.stop + 2, shortest=7)):
        return base.then(base.stop, lambda period: _pick(period, name, nth, round(count.value), full))
    if name == "quarter" and 1 <= nth <= 4 and said.words[at].isalpha():
        return absolute.yearly(said, stop + 1, lambda year: [calendar.months(year, nth * 3 - 2, 3, name)], name)
    return None


def _pick(period: Period, name: str, nth: int, count: int, full: bool) -> Period | None:
    unit = UNITS.get(name, name)
    if name in WEEKDAYS:
        picked = one_day(calendar.nth_weekday(period, WEEKDAYS[name], nth))
    elif unit == "weekend":
        inside = period._replace(end=period.last) if full else period
        picked = calendar.weekend(calendar.nth_weekday(inside, SATURDAY, nth))
    elif unit == "week" and full:
        monday = calendar.nth_weekday(period._replace(end=period.end - 6 * DAY), 0, nth)
        picked = Period(monday, monday + WEEK, "week")
    elif unit == "half":
        middle = (
            calendar.shift(period.start, 6, "month")
            if period.grain == "year"
            else period.start + DAY * (period.days // 2)
        )
        picked = Period(period.start, middle, "days") if nth == 1 else Period(middle, period.end, "days")
    else:
        edge, steps = (period.start, nth - 1) if nth > 0 else (period.end, nth)
        start, end = (calendar.shift(edge, step * count, unit) for step in (steps, steps + 1))
        picked = Period(start, min(end, period.end), unit if count == 1 and unit in relative.CYCLES else "days")
    return picked if period.start <= picked.start < period.end else None


def part_phrase(said: Utterance, at: int) -> Expression | None:
    """Mid-March, the end of next month, early in 2025, earlier this week, the rest of the year."""
    word, today = said.words[at], said.today
    start = said.skip(at + 1, "-", "of", "in")
    if word in ("start", "beginning", "end", "rest", "middle") and said.words[at + 1] != "of":
        return None  # "we start next week"
    if not (base := inner(said, start, shortest=3)):
        return None
    if PARTS[word]:
        return base.then(base.stop, lambda period: calendar.part(period, PARTS[word]))

    def cut(period: Period) -> Period:
        if not period.start <= today < period.end:
            return period
        return period._replace(end=today + DAY) if word == "earlier" else period._replace(start=today)

    return base.then(base.stop, cut)
