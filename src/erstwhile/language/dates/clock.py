"""Times of day in words."""

import re
from datetime import time, timedelta, timezone, tzinfo
from typing import NamedTuple

from erstwhile.language.dates.tokens import Tokens
from erstwhile.language.dates.words import FUNCTION_WORDS, MONTHS, NUMBERS, WEEKDAYS, words
from erstwhile.language.instants import ZONE_HOURS

START_OF_DAY, CLOSE_OF_DAY, LAST_MINUTE = time(9), time(17), time(23, 59)
PARTS_OF_DAY = {
    "morning": START_OF_DAY, "lunchtime": time(12), "lunch": time(12), "afternoon": time(15), "evening": time(18),
    "night": time(20), "tonight": time(20), "nightly": time(20),
}  # fmt: skip
_NAMED = {"noon": time(12), "midday": time(12), "midnight": time(0), "eod": CLOSE_OF_DAY, "cob": CLOSE_OF_DAY}
_HALVES = {"am": "am", "a.m": "am", "pm": "pm", "p.m": "pm"}
_DAYS = WEEKDAYS.keys() | words("today tomorrow tonight")
_AFTER_AN_HOUR = FUNCTION_WORDS | _DAYS | words("every each daily sharp")


class Clock(NamedTuple):
    """A time of day. `open` marks one such as "at 4", which does not say which half of the day."""

    first: int
    stop: int
    face: time
    open: bool = False
    zone: tzinfo | None = None

    def settled(self, part: str | None) -> time:
        """The time, given a part of the day. Without one, 1 to 6 o'clock is in the afternoon."""
        hour = self.face.hour
        late = hour <= 6 if part is None else part != "morning" and not ("night" in part and hour <= 4)
        if self.open and hour == 12 and part and "night" in part:
            return self.face.replace(hour=0)
        return self.face.replace(hour=hour + 12) if self.open and late and hour < 12 else self.face


def clock_at(said: Tokens, at: int) -> Clock | None:
    """The time of day that starts here: 17:00, 9.30pm, at 9, half past four, noon, end of day, 14:00 UTC."""
    found = _named(said, at) or _spoken(said, at) or _figures(said, at)
    if found and (hours := ZONE_HOURS.get(said.words[found.stop].upper())) is not None:
        return found._replace(stop=found.stop + 1, zone=timezone(timedelta(hours=hours)))
    return found


def _named(said: Tokens, at: int) -> Clock | None:
    word = said.words[at]
    if word == "12" and said.words[at + 1] in ("noon", "midnight"):
        return Clock(at, at + 2, _NAMED[said.words[at + 1]])
    if word in _NAMED:
        return Clock(at, at + 1, _NAMED[word])
    if (word, said.words[at + 1]) == ("first", "thing"):
        return Clock(at, at + 2, START_OF_DAY)
    last = said.skip(at + 1, "of", "the")
    if word in ("end", "close") and last > at + 1 and said.words[last] in ("day", "business", "play", "workday"):
        return Clock(at, last + 1, CLOSE_OF_DAY)
    return None


def _spoken(said: Tokens, at: int) -> Clock | None:
    minutes = {"half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20}.get(said.words[at])
    link = said.words[at + 1]
    hour = NUMBERS.get(said.words[at + 2]) or said.number(at + 2)
    if (
        not minutes
        or not hour
        or hour > 12
        or link not in ("past", "to")
        or (link == "to" and said.words[at - 1] != "at" and minutes != 15)
    ):
        return None
    hour, minutes = (hour, minutes) if link == "past" else ((hour - 2) % 12 + 1, 60 - minutes)
    return _with_half(said, at, at + 3, time(hour, minutes), "", True)


def _figures(said: Tokens, at: int) -> Clock | None:
    word = str(NUMBERS.get(said.words[at], said.words[at]))
    match = word[:1].isdecimal() and re.fullmatch(
        r"(\d\d?)(?:([:.h])([0-5]\d)(?::([0-5]\d))?)?(am|pm|a\.m|p\.m)?", word
    )
    if not match or int(match[1]) > 23:
        return None
    hour, stop, following = int(match[1]), at + 1, said.words[at + 1]
    if said.words[stop : stop + 3] == ["o", "'", "clock"]:
        stop += 3
    elif not (match[5] or match[2] == ":" or following in _HALVES):
        introduced = said.words[at - 1] in ("at", "by", "@", "around", "before") or said.words[at - 1] in _DAYS
        if not introduced or following in MONTHS or (following.isalpha() and following not in _AFTER_AN_HOUR):
            return None
    moment = time(hour, int(match[3] or 0), int(match[4] or 0))
    return _with_half(said, at, stop, moment, match[5] or "", word[0] != "0" and hour <= 12)


def _with_half(said: Tokens, at: int, stop: int, moment: time, half: str, open_: bool) -> Clock | None:
    if not half and said.words[stop] in _HALVES:
        half, stop = said.words[stop], stop + 1
    if not half:
        return Clock(at, stop, moment, open_)
    if moment.hour > 12 and _HALVES[half] == "am":
        return None
    return Clock(at, stop, moment.replace(hour=moment.hour % 12 + 12 * (_HALVES[half] == "pm")))
