"""Rules that step or count from today or from another date: "last week", "two days before Easter"."""

from dataclasses import replace

from erstwhile.language.dates import holidays, relative
from erstwhile.language.dates import periods as calendar
from erstwhile.language.dates.nesting import inner, single
from erstwhile.language.dates.periods import DAY, SATURDAY, containing, one_day
from erstwhile.language.dates.tense import PAST, tense
from erstwhile.language.dates.tokens import ONCE, Expression, Quantity, Utterance, fixed
from erstwhile.language.dates.words import (
    CLOCK_UNITS,
    DAY_PARTS,
    MONTHS,
    SEASONS,
    SIDES,
    STEPS,
    UNITS,
    WEEKDAYS,
)


def stepped(said: Utterance, at: int) -> Expression | None:
    """This morning, last week, next Friday, this past summer, the last ten days."""
    word, before = said.words[at], said.words[at - 1]
    if word == "this" and said.words[at + 1] in ("past", "last", "coming", "upcoming", "next"):
        at, word = at + 1, said.words[at + 1]
    step, name, stop = STEPS[word], said.words[at + 1], at + 2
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
    if count and said.words[count.stop + 1] == "of":
        return None  # "the last two weeks of term"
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
    if definite and word == "next" and unit in relative.CYCLES and tense(said, at, stop) == PAST:
        return relative.each(unit, stop, "that", 1)  # in a story, it counts from the last date named
    if unit == "weekend":
        if step == 0:
            return relative.each(unit, stop, "this")
        return relative.stepped(said, stop, unit, 0 if "coming" in word and said.today.weekday() < SATURDAY else step)
    if step and (definite or word == "past" or unit not in relative.CYCLES):
        return relative.stretch(said, Quantity(1, at + 1, False), unit, step)
    return relative.stepped(said, stop, unit, step) if unit in relative.CYCLES else None


def _stepped_name(said: Utterance, base: Expression, word: str) -> Expression | None:
    today, periods = said.today, base.near(said.today)
    if STEPS[word] == 0:
        ours = [period for period in periods if today.year in (period.start.year, period.last.year)]
        return replace(base, kind="this", near=lambda _: ours if base.kind == "season" else periods)
    if STEPS[word] < 0:
        found = [period for period in periods if period.end <= today][-1:]
    elif word == "next" and base.kind == "weekday":
        found = [one_day(calendar.on_or_after(containing(today, "week").end, periods[0].start.weekday()))]
    else:
        found = [period for period in periods if period.start > today]
    return fixed(base.stop, found[0], order=base.order) if found else None


def counted(said: Utterance, at: int) -> Expression | None:
    """Three weeks ago, a week ago today, a week on Friday, two days before Christmas, a month later."""
    if not (found := relative.measure(said, at)):
        return None
    count, unit = found
    word, stop = said.words[count.stop], count.stop + 1
    if word == "ago" or (word == "back" and said.words[stop] not in ("to", "-")):
        start = said.skip(stop, "on")
        exact = said.words[start] in WEEKDAYS or said.words[start] in relative.NAMED_DAYS or said.words[start] == "last"
        if unit not in CLOCK_UNITS and exact and (base := inner(said, start, longest=1)):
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
    if word in SIDES and (base := inner(said, stop)):
        side = SIDES[word]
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
