"""Rules for dates counted from the day on which they were said."""

from datetime import date, timedelta

from erstwhile.language.dates.periods import (
    DAY,
    UNIT_DAYS,
    Period,
    containing,
    one_day,
    shift,
    weekend_before,
)
from erstwhile.language.dates.tokens import MONTHLY, WEEKLY, YEARLY, Expression, Quantity, Utterance, fixed
from erstwhile.language.dates.words import CLOCK_UNITS, DAY_PARTS, UNITS

NAMED_DAYS = {"today": 0, "tonight": 0, "tonite": 0, "yesterday": -1, "tomorrow": 1, "tmrw": 1, "tmr": 1}
CYCLES = {"day": 1, "week": WEEKLY, "weekend": WEEKLY, "month": MONTHLY, "quarter": 92, "year": YEARLY}
_GRAINS = {"fortnight": "week", "decade": "year", "weekend": "days"}
# "Three weeks ago" is rounded, so it reaches this many days to either side.
_ROUNDING = {"day": 0, "week": 3, "fortnight": 3, "month": 15, "quarter": 45, "year": 182, "decade": 730}


def named_day(said: Utterance, at: int) -> Expression:
    """Today, yesterday, tomorrow."""
    return fixed(at + 1, one_day(said.today + DAY * NAMED_DAYS[said.words[at]]))


def loose(said: Utterance, at: int) -> Expression | None:
    """Recently, the other day, a while ago."""
    word, following, today = said.words[at], said.words[at + 1], said.today
    if word in ("recently", "lately"):
        if said.words[at - 1] in ("most", "least", "more"):
            return None
        return fixed(at + 1, Period(today - 30 * DAY, today + DAY, "month"), vague=True)
    if word == "other" and said.words[at - 1] == "the" and following in DAY_PARTS | {"day", "week", "weekend"}:
        return fixed(at + 2, Period(today - (28 if "week" in following else 10) * DAY, today, "days"), vague=True)
    if word in ("while", "awhile") and following in ("ago", "back"):
        return fixed(at + 2, Period(today - 180 * DAY, today - 2 * DAY, "season"), vague=True)
    return None


def each(unit: str, stop: int, kind: str, offset: int = 0) -> Expression:
    """Any day, week, weekend, month, quarter or year; the context decides which."""
    steps = (-1, 0, 1) if unit == "weekend" and kind != "that" else (offset,)
    return Expression(stop, lambda day: [containing(day, unit, step) for step in steps], CYCLES[unit], kind)


def stepped(said: Utterance, stop: int, unit: str, step: int) -> Expression:
    """The calendar unit `step` away from the present one: last week, next month."""
    if unit == "weekend" and step < 0:
        return fixed(stop, containing(weekend_before(said.today).start, unit, step + 1))
    return fixed(stop, containing(said.today, unit, step))


def stretch(said: Utterance, count: Quantity, unit: str, direction: int) -> Expression:
    """The run of days that ends or starts today: the past ten days, the next few weeks."""
    far = shift(said.today, direction * count.value * (1.5 if count.vague else 1), unit)
    period = Period(min(far, said.today), max(far, said.today) + DAY, "days")
    return fixed(count.stop + 1, period, vague=count.vague)


def away(day: date, count: Quantity, unit: str, direction: int) -> Period:
    """The days about `count` units before or after a day."""
    if unit == "weekend":
        origin = weekend_before(day).start if direction < 0 else day
        return containing(origin, unit, direction * round(count.value) + (direction < 0))
    centre = shift(day, direction * count.value, unit)
    back = ahead = _ROUNDING[unit]
    if count.vague:
        length = count.value * UNIT_DAYS[unit]
        inner, outer = round(length * 0.55), round(length * (1.2 if count.value > 2 else 0.75))
        if count.value > 4:  # "about ten days" is closer than "a few days"
            inner = outer = max(back, round(length * 0.3))
        back, ahead = (outer, inner) if direction < 0 else (inner, outer)
    start, end = centre - DAY * back, centre + DAY * (ahead + 1)
    start, end = (start, min(end, day + DAY)) if direction < 0 else (max(start, day), end)
    return Period(start, end, "days" if unit == "day" and count.vague else _GRAINS.get(unit, unit))


def measure(said: Utterance, at: int) -> tuple[Quantity, str] | None:
    """A count and its unit: "three weeks", "a year and a half", "a month or so". It stops after the unit."""
    count = said.quantity(at)
    if count is None:
        if said.words[at] not in UNITS or said.words[at][-1] != "s":
            return None
        count = Quantity(4, at, True)  # "weeks ago"
    word = said.words[count.stop]
    unit = word if word in CLOCK_UNITS else UNITS.get(word)
    if unit is None:
        return None
    stop = count.stop + 1
    if said.words[stop : stop + 3] == ["and", "a", "half"]:
        return Quantity(count.value + 0.5, stop + 3, count.vague), unit
    if said.words[stop] == "or" and said.words[stop + 1] in ("so", "two"):
        return Quantity(count.value + 0.5 * (said.words[stop + 1] == "two"), stop + 2, True), unit
    hedged = said.words[at - 1] in ("about", "around", "roughly", "maybe") and unit == "day"
    return Quantity(count.value, stop, count.vague or hedged), unit


def from_now(said: Utterance, stop: int, count: Quantity, unit: str, direction: int, kind: str = "") -> Expression:
    """So long ago, or so far ahead."""
    if unit in CLOCK_UNITS:
        moment = said.now + timedelta(seconds=direction * count.value * CLOCK_UNITS[unit])
        return fixed(stop, one_day(moment.date()), kind)
    return fixed(stop, away(said.today, count, unit, direction), kind, count.vague)


def ahead(said: Utterance, at: int) -> Expression | None:
    """In three days, in about two weeks' time."""
    found = measure(said, said.skip(at + 1, "about", "around", "just", "exactly", "another"))
    if not found or said.words[at + 1] in UNITS or found[1] == "weekend":
        return None
    count, unit = found
    stop = said.skip(count.stop, "'", "'s")
    if said.words[stop] == "time":
        return from_now(said, stop + 1, count, unit, 1)
    return None if unit in CLOCK_UNITS else from_now(said, count.stop, count, unit, 1, "ahead")
