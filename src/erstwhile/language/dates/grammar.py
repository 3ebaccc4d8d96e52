"""Rules that build one date from another, and the table that picks the rules for a word."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import cache

from erstwhile.language.dates import absolute, holidays, relative
from erstwhile.language.dates import periods as calendar
from erstwhile.language.dates.periods import DAY, SATURDAY, SUNDAY, WEEK, Period, containing, one_day
from erstwhile.language.dates.ranges import extend
from erstwhile.language.dates.tokens import ONCE, WEEKLY, Expression, Quantity, Utterance, fixed
from erstwhile.language.dates.words import (
    CLOCK_UNITS,
    DAY_PARTS,
    FUNCTION_WORDS,
    MONTHS,
    NUMBERS,
    ORDINALS,
    SEASONS,
    UNITS,
    WEEKDAYS,
)

Rule = Callable[[Utterance, int], Expression | None]

_DEEPEST = 4
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0, "coming": 1, "upcoming": 1, "next": 1}
_SIDES = {"before": -1, "after": 1, "following": 1}
_PARTS = {
    "early": "early", "start": "early", "beginning": "early", "mid": "mid", "middle": "mid", "late": "late",
    "end": "late", "earlier": "", "later": "", "rest": "",
}  # fmt: skip


def single(said: Utterance, at: int) -> Expression | None:
    """The date, other than a range, that starts here."""
    at = said.skip(at, "the")
    word = said.words[at]
    if said.depth >= _DEEPEST:
        return None
    said.depth += 1
    try:
        for rule in _DIGIT_RULES if word[:1].isdecimal() else rules().get(word, ()):
            if found := rule(said, at):
                return found
        return None
    finally:
        said.depth -= 1


def _inner(said: Utterance, at: int, shortest: int = 1, longest: int = 366) -> Expression | None:
    """The date that another is built on, if it lasts a fitting number of days."""
    found = single(said, at)
    if not found or found.kind == "number":
        return None
    following = said.words[found.stop]
    if found.kind in ("ordinal", "the") and following.isalpha() and following not in FUNCTION_WORDS:
        return None  # "the day after the first interview"
    if found.kind == "the" and following in ("i", "we", "after", "before"):
        return None  # "the end of the week I moved"
    periods = found.near(said.today)
    return found if periods and shortest <= periods[0].days <= longest else None


def _weekday(said: Utterance, at: int) -> Expression | None:
    """Friday, Friday the 15th, Friday of last week, the Friday before Easter, Friday week."""
    weekday = WEEKDAYS[said.words[at]]
    stop = at + 1 + (said.words[at + 1] in DAY_PARTS)
    word, following = said.words[stop], said.words[stop + 1]
    if word in _SIDES and (base := _inner(said, stop + 1)):
        return base.then(base.stop, lambda period: _beside(period, said.words[at], _SIDES[word]))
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
    if first not in WEEKDAYS and (base := _inner(said, start, longest=8)):
        if base.near(said.today)[0].days == 1:
            if first in MONTHS or first in ORDINALS or first[0].isdecimal():
                return _falling_on(base, weekday)
        elif not base.vague and (first in _STEPS or word != ",") and (word == "of" or base.kind != "the"):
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


def _unit(said: Utterance, at: int) -> Expression | None:
    """The week of 16 June, the night before Easter, the week before last, the weekend."""
    name, word, following = said.words[at : at + 3]
    unit = UNITS.get(name, "day")
    if word in _SIDES and (base := _inner(said, at + 2)):
        return base.then(base.stop, lambda period: _beside(period, name, _SIDES[word]))
    if (word, following) in (("before", "last"), ("after", "next")):
        return relative.stepped(said, at + 3, unit, 2 * _SIDES[word])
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
    if not (base := _inner(said, start, longest=4 if unit in ("day", "week", "weekend") else 366)):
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


def _nth(said: Utterance, at: int) -> Expression | None:
    """The last Saturday of the month, the first full week of March, the 3rd of next month, the second quarter."""
    nth, stop = (-1, at + 1) if said.words[at] in ("last", "final") else said.ordinal(at) or (0, at)
    if not nth:
        return None
    if said.words[said.skip(stop, "-", "to", "-")] == "last" and said.words[stop] != "last":
        nth, stop = -nth, said.skip(stop, "-", "to", "-") + 1
    if nth > 0 and said.words[said.skip(stop, "of")] in _STEPS.keys() | {"the", "that"}:
        if base := _inner(said, said.skip(stop, "of"), 28, 31):
            return base.then(base.stop, lambda month: _pick(month, "day", nth, 1, False))
    full = said.words[stop] == "full"
    count = said.quantity(stop + full) or Quantity(1, stop + full, False)
    name = said.words[count.stop]
    if name not in WEEKDAYS and name not in UNITS and name != "half":
        return None
    if said.words[count.stop + 1] in ("of", "in") and (base := _inner(said, count.stop + 2, shortest=7)):
        return base.then(base.stop, lambda period: _pick(period, name, nth, round(count.value), full))
    if name == "quarter" and 1 <= nth <= 4:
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


def _stepped(said: Utterance, at: int) -> Expression | None:
    """This morning, last week, next Friday, this past summer, the last ten days."""
    word, before = said.words[at], said.words[at - 1]
    if word == "this" and said.words[at + 1] in ("past", "last", "coming", "upcoming", "next"):
        at, word = at + 1, said.words[at + 1]
    step, name, stop = _STEPS[word], said.words[at + 1], at + 2
    if word in ("last", "next") and before in ("my", "our", "his", "her", "their", "your", "its", "'s"):
        return None  # "my last week at the firm"
    if word == "past" and before not in ("this", "the", "these") and name not in UNITS and not said.quantity(at + 1):
        return None  # "it ran past Friday"
    if name in DAY_PARTS or name == "day":
        if word == "next":
            return relative.each("day", stop, "that", 1)
        known = (word, name) == ("last", "night") or (word == "this" and name != "day") or name == "evening"
        return fixed(stop, one_day(said.today + DAY * step)) if known and before != "the" else None
    count = said.quantity(at + 1)
    if count and step and name not in ("a", "an") and said.words[count.stop] in UNITS:
        return relative.stretch(said, count, UNITS[said.words[count.stop]], step)
    if count and step and said.words[count.stop] in ("hours", "hrs"):
        return relative.stretch(said, count._replace(value=-(-count.value // 24)), "day", step)
    if unit := UNITS.get(name):
        return _stepped_unit(said, at, unit, step)
    if name not in WEEKDAYS and name not in MONTHS and name not in SEASONS and name not in holidays.FIRST_WORDS:
        return None
    if name in ("may", "march", "sat", "sun", "wed") and word != "last" and not said.is_capital(at + 1):
        return None
    base = single(said, at + 1)
    if not base or base.cycle == ONCE:
        return base
    return _stepped_name(said, base, word)


def _stepped_unit(said: Utterance, at: int, unit: str, step: int) -> Expression | None:
    word, name, stop = said.words[at], said.words[at + 1], at + 2
    definite = said.words[at - 1] == "the"
    if name[-1] == "s":
        if word in ("last", "next", "this") and not definite:  # "last weeks meeting"
            return relative.stepped(said, stop, unit, step)
        return relative.stretch(said, Quantity(3, at + 1, True), unit, step) if step else None
    if definite and word == "last" and said.words[stop] == "of":
        return None  # "the last week of term"
    if unit == "weekend":
        if step == 0:
            return relative.each(unit, stop, "this")
        return relative.stepped(said, stop, unit, 0 if "coming" in word and said.today.weekday() < SATURDAY else step)
    if step and (definite or word == "past" or unit not in relative.CYCLES):
        return relative.stretch(said, Quantity(1, at + 1, False), unit, step)
    return relative.stepped(said, stop, unit, step) if unit in relative.CYCLES else None


def _stepped_name(said: Utterance, base: Expression, word: str) -> Expression | None:
    today, periods = said.today, base.near(said.today)
    if _STEPS[word] == 0:
        ours = [period for period in periods if today.year in (period.start.year, period.last.year)]
        return replace(base, kind="this", near=lambda _: ours if base.kind == "season" else periods)
    if _STEPS[word] < 0:
        found = [period for period in periods if period.end <= today][-1:]
    elif word == "next" and base.kind == "weekday":
        found = [one_day(calendar.on_or_after(containing(today, "week").end, periods[0].start.weekday()))]
    else:
        found = [period for period in periods if period.start > today]
    return fixed(base.stop, found[0], order=base.order) if found else None


def _counted(said: Utterance, at: int) -> Expression | None:
    """Three weeks ago, a week ago today, a week on Friday, two days before Christmas, a month later."""
    if not (found := relative.measure(said, at)):
        return None
    count, unit = found
    word, stop = said.words[count.stop], count.stop + 1
    if word == "ago" or (word == "back" and said.words[stop] not in ("to", "-")):
        start = said.skip(stop, "on")
        exact = said.words[start] in WEEKDAYS or said.words[start] in relative.NAMED_DAYS or said.words[start] == "last"
        if unit not in CLOCK_UNITS and exact and (base := _inner(said, start, longest=1)):
            day = [
                period for period in base.near(said.today) if period.start <= said.today + DAY * (base.cycle == ONCE)
            ]
            if day:
                return fixed(base.stop, one_day(calendar.shift(day[-1].start, -count.value, unit)))
        if said.words[at - 1] == "exactly" and unit not in CLOCK_UNITS:
            return fixed(stop, one_day(calendar.shift(said.today, -count.value, unit)))
        return relative.from_now(said, stop, count, unit, -1)
    if (word, said.words[stop]) == ("from", "now"):
        return relative.from_now(said, stop + 1, count, unit, 1)
    if unit in CLOCK_UNITS:
        return None
    if word in ("later", "earlier"):
        side = 1 if word == "later" else -1
        return Expression(stop, lambda day: [relative.away(day, count, unit, side)], 1, "that", count.vague)
    if word in _SIDES and (base := _inner(said, stop)):
        side = _SIDES[word]
        moved = base.then(base.stop, lambda p: relative.away(p.start if side < 0 else p.last, count, unit, side))
        return replace(moved, vague=count.vague)
    return _weeks_on(said, count, unit) if unit in ("week", "fortnight") or word == "from" else None


def _weeks_on(said: Utterance, count: Quantity, unit: str) -> Expression | None:
    start = said.skip(count.stop, "on", "from")
    name = said.words[start]
    if said.words[count.stop - 3] in ("for", "times", "twice", "once", "days") or count.vague:
        return None  # "away for a week from Friday" starts on Friday
    if name in ("today", "tomorrow"):
        day = said.today + DAY * relative.NAMED_DAYS[name]
    elif name in WEEKDAYS and start > count.stop:
        day = calendar.on_or_after(said.today, WEEKDAYS[name])
    else:
        return None
    return fixed(start + 1, one_day(calendar.shift(day, count.value, unit)))


def _part(said: Utterance, at: int) -> Expression | None:
    """Mid-March, the end of next month, early in 2025, earlier this week, the rest of the year."""
    word, today = said.words[at], said.today
    start = said.skip(at + 1, "-", "of", "in")
    if word in ("start", "beginning", "end", "rest", "middle") and said.words[at + 1] != "of":
        return None  # "we start next week"
    if not (base := _inner(said, start, shortest=3)):
        return None
    if _PARTS[word]:
        return base.then(base.stop, lambda period: calendar.part(period, _PARTS[word]))

    def cut(period: Period) -> Period:
        if not period.start <= today < period.end:
            return period
        return period._replace(end=today + DAY) if word == "earlier" else period._replace(start=today)

    return base.then(base.stop, cut)


def ranged(said: Utterance, at: int) -> Expression | None:
    """The date or range of dates that starts here."""
    left = single(said, at)
    return left and extend(said, at, left, single)


_DIGIT_RULES: tuple[Rule, ...] = (_counted, absolute.numeric, _nth, absolute.day_first)


@cache
def rules() -> dict[str, list[Rule]]:
    """For each word that can start a date, the rules to try, in order."""
    table: dict[str, list[Rule]] = {}
    for starters, rule in (
        (holidays.FIRST_WORDS, absolute.holiday),
        (
            [*NUMBERS, "a", "an", "few", "couple", "several", "some", "half", "days", "weeks", "months", "years"],
            _counted,
        ),
        ([*ORDINALS, "twenty", "thirty", "last", "final"], _nth),
        ([*ORDINALS, "twenty", "thirty"], absolute.day_first),
        (MONTHS, absolute.month_first),
        (SEASONS, absolute.named_season),
        (["q1", "q2", "q3", "q4", "h1", "h2"], absolute.quarter),
        (WEEKDAYS, _weekday),
        (_STEPS, _stepped),
        (_PARTS, _part),
        ([*relative.CYCLES, *DAY_PARTS], _unit),
        (relative.NAMED_DAYS, relative.named_day),
        (["recently", "lately", "other", "while", "awhile"], relative.loose),
        (["in"], relative.ahead),
    ):
        for word in starters:
            table.setdefault(word, []).append(rule)
    return table
