"""Repetition in words, as the parts of an RFC 5545 rule."""

from typing import NamedTuple

from erstwhile.language.dates.tokens import Tokens
from erstwhile.language.dates.words import CLOCK_UNITS, DAY_PARTS, MONTHS, RANGE_LINKS, UNITS, WEEKDAYS

_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_GROUPS = {"weekday": range(5), "workday": range(5), "weekend": range(5, 7)}
_FREQUENCIES = {
    "minute": ("MINUTELY", 1), "min": ("MINUTELY", 1), "hour": ("HOURLY", 1), "hr": ("HOURLY", 1), "day": ("DAILY", 1),
    "week": ("WEEKLY", 1), "fortnight": ("WEEKLY", 2), "month": ("MONTHLY", 1), "quarter": ("MONTHLY", 3),
    "year": ("YEARLY", 1),
}  # fmt: skip
_ADVERBS = {
    "hourly": "hour", "daily": "day", "nightly": "day", "everyday": "day", "weekly": "week", "fortnightly": "fortnight",
    "monthly": "month", "quarterly": "quarter", "yearly": "year", "annually": "year",
}  # fmt: skip


class Repeat(NamedTuple):
    """The parts of a rule, and the positions of the words that gave them."""

    parts: dict[str, str]
    used: set[int]


def find_repeat(said: Tokens) -> Repeat | None:
    """The repetition that the words state, if any. Words after "starting" or "until" are left alone."""
    limit = next(
        (at for at, word in enumerate(said.words) if word in ("starting", "until", "beginning") and at), said.count
    )
    repeat = Repeat({}, set())
    for at in range(limit):
        if not repeat.parts:
            _frequency(said, at, repeat)
    if not repeat.parts:
        return None
    at = 0
    while at < limit:
        stop = at if at in repeat.used else _days(said, at, repeat.parts)
        repeat.used.update(range(at, stop))
        at = max(stop, at + 1)
    return repeat


def _weekdays(said: Tokens, at: int) -> tuple[list[int], int] | None:
    """The days that "Monday", "Mondays", "Mon to Thu" or "working day" name, and the position after."""
    name = said.words[at] if said.words[at] in WEEKDAYS else said.words[at].removesuffix("s")
    if name in ("working", "busines", "work") and said.words[at + 1] in ("day", "days"):
        return list(range(5)), at + 2
    if name in _GROUPS:
        return list(_GROUPS[name]), at + 1
    if name not in WEEKDAYS:
        return None
    if said.words[at + 1] in RANGE_LINKS and said.words[at + 2] in WEEKDAYS:
        length = (WEEKDAYS[said.words[at + 2]] - WEEKDAYS[name]) % 7 + 1
        return [(WEEKDAYS[name] + step) % 7 for step in range(length)], at + 3
    return [WEEKDAYS[name]], at + 1


def _frequency(said: Tokens, at: int, repeat: Repeat) -> None:
    word, count, stop = said.words[at], 1.0, at + 1
    if word in _ADVERBS:
        unit = _ADVERBS[word]
    elif word.endswith(("days", "ends")) and _weekdays(said, at):
        unit, stop = "week", at
    elif word in ("every", "each") or (word == "once" and said.words[stop] in ("a", "an")):
        if said.words[stop] == "other":
            count, stop = 2, stop + 1
        elif said.words[stop] == "half":
            count, stop = 0.5, said.skip(stop + 1, "an", "-")
        elif (quantity := said.quantity(stop)) and (said.words[quantity.stop] in UNITS.keys() | CLOCK_UNITS.keys()):
            count, stop = quantity.value, quantity.stop
        unit, stop = _unit(said, stop)
    else:
        return
    if unit in ("hour", "hr") and count % 1:
        unit, count = "minute", count * 60
    if unit in _FREQUENCIES and not count % 1:
        frequency, size = _FREQUENCIES[unit]
        repeat.parts["FREQ"] = frequency
        if count * size > 1:
            repeat.parts["INTERVAL"] = str(int(count * size))
        repeat.used.update(range(at, stop))


def _unit(said: Tokens, at: int) -> tuple[str, int]:
    """The unit that follows "every". Days and dates imply one, and are left for `_days` to read."""
    name = said.words[at]
    if _weekdays(said, at):
        return "week", at
    if name in DAY_PARTS:
        return "day", at
    if any(word in MONTHS for word in said.words[at : at + 3]) and name not in UNITS:
        return "year", at
    if name == "last" or said.ordinal(at):
        return "month" if "month" in said.words or name[0].isdecimal() else "", at
    return name.removesuffix("s"), at + 1


def _days(said: Tokens, at: int, parts: dict[str, str]) -> int:
    """Add the weekday or day of the month named here to the rule. Returns the position after it."""

    def add(name: str, value: object) -> None:
        parts[name] = f"{parts[name]},{value}" if name in parts else str(value)

    if parts["FREQ"] == "YEARLY":
        return at
    if parts["FREQ"] != "MONTHLY":
        days, stop = _weekdays(said, at) or ([], at)
        for day in days:
            add("BYDAY", _CODES[day])
        return stop
    if said.words[at] == "month":
        return at + 1
    edge = {"last": -1, "end": -1, "start": 1, "beginning": 1}.get(said.words[at])
    nth, stop = (edge, at + 1) if edge else said.ordinal(at) or (0, at)
    if not nth or said.words[at : at + 3] == ["end", "of", "day"]:
        return at
    if not (named := _weekdays(said, stop)):
        add("BYMONTHDAY", nth)
        return said.skip(stop, "day")
    if nth > 5:
        return at
    for day in named[0]:
        add("BYDAY", _CODES[day] if len(named[0]) > 1 else f"{nth}{_CODES[day]}")
    if len(named[0]) > 1:
        add("BYSETPOS", nth)
    return named[1]
