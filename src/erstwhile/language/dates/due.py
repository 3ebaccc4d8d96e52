"""When a reminder is due, from a value or from plain words."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from erstwhile.errors import InputError
from erstwhile.language.dates import clock as clocks
from erstwhile.language.dates.clock import CLOSE_OF_DAY, LAST_MINUTE, PARTS_OF_DAY, START_OF_DAY, Clock
from erstwhile.language.dates.mentions import Resolved, resolve
from erstwhile.language.dates.periods import DAY, SATURDAY, local, shift
from erstwhile.language.dates.recurrence import next_occurrence
from erstwhile.language.dates.relative import measure
from erstwhile.language.dates.repeats import Repeat, find_repeat
from erstwhile.language.dates.tense import FUTURE, PAST, tense
from erstwhile.language.dates.tokens import ONCE, Utterance
from erstwhile.language.dates.words import CLOCK_UNITS, words
from erstwhile.language.instants import LAST_YEAR, parse_duration, parse_time, shown

_LONGEST_VALUE, _LONGEST_SENTENCE = 200, 2_000
_FILLERS = words("at on in the of by and , . @ & this around about sharp before due from starting a")
_FORMS = (
    "give a time such as 2026-04-03T14:05, 'tomorrow at 9', 'in 20 minutes' or 'Friday 17:00', "
    "or a repeat such as 'every weekday at 8:30'"
)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class Due:
    """The first time that something is due, in UTC, and the RFC 5545 rule by which it repeats, if it does."""

    at: datetime
    repeat: str | None = None


def parse_due(value: object, *, now: datetime, zone: tzinfo, order: str = "dmy", field: str = "due") -> Due:
    """Read anything `parse_time` takes, a timedelta from now, an RFC 5545 rule, or plain words.

    A day in words with no time means 09:00. Every word must be understood, or `InputError` is raised: a reminder
    that half of the request set would come at the wrong time.
    """
    now = local(now, zone).astimezone(UTC)
    if isinstance(value, timedelta):
        return Due(now + parse_duration(value, field=field))
    try:
        return Due(parse_time(value, field=field, zone=zone, order=order))
    except InputError:
        pass
    try:
        due = _from_text(value, now, zone, order) if isinstance(value, str) and len(value) <= _LONGEST_VALUE else None
    except (ValueError, OverflowError):
        due = None
    if due is None or due.at.year > LAST_YEAR:
        raise InputError(field, f"cannot read {shown(value)} as a due time; {_FORMS}")
    return due


def find_due(sentence: str, *, now: datetime, zone: tzinfo, order: str = "dmy") -> datetime | None:
    """The first future time that a sentence names, in UTC: "I'll send the report by Friday noon"."""
    try:
        said = Utterance(sentence[:_LONGEST_SENTENCE], now, zone, order)
        now = said.now.astimezone(UTC)
        if (delay := _delay(said)) and tense(said, delay[1].start, delay[1].stop) != PAST:
            return delay[0]
        dates = list(resolve(said, FUTURE))
        times = _clocks(said, dates)
        for found in dates:
            if found.expression.cycle != ONCE and tense(said, found.first, found.expression.stop) == PAST:
                continue
            near = [c for c in times if found.first - 5 <= c.stop and c.first <= found.expression.stop + 4]
            if "since" not in said.words[found.first : found.at] and (moment := _moment(said, found, near)) > now:
                return moment
        if times and not dates and tense(said, times[0].first, times[0].stop) != PAST:
            return _moment(said, None, times)
    except (ValueError, OverflowError):  # off the end of the calendar
        pass
    return None


def _from_text(text: str, now: datetime, zone: tzinfo, order: str) -> Due | None:
    text = text.strip()
    if text.upper().startswith(("FREQ=", "RRULE:")):
        rule = text.upper().removeprefix("RRULE:")
        first = next_occurrence(rule, now.replace(second=0, microsecond=0), now, zone)
        return Due(first, rule) if first else None
    if text.lower() in ("now", "right now", "immediately", "asap"):
        return Due(now)
    length = text.lower().removeprefix("in ").removeprefix("+").removesuffix(" from now")
    # "On" tells the grammar that a bare "May", "sat" or "15th" is meant as a date.
    said = Utterance(f"on {text}", now, zone, order)
    if repeat := find_repeat(said):
        return _repeating(said, repeat)
    if delay := _delay(said):
        if _understood(said, set(delay[1])):
            return Due(delay[0])
    elif len(length.split()) == 1 and not length.replace(".", "").isdecimal() and not clocks.clock_at(said, 1):
        try:
            return Due(now + parse_duration(length, field="due"))
        except InputError:
            pass
    dates = list(resolve(said, FUTURE))
    times = _clocks(said, dates)
    if len(dates) > 1 or len(times) > 1 or not (dates or times or _part(said, None)):
        return _bare_length(length, now)
    if not _understood(said, _positions(dates, times)) or any(
        found.expression.vague for found in dates if found.period.end <= said.today + DAY
    ):
        return _bare_length(length, now)
    return Due(_moment(said, dates[0] if dates else None, times))


def _bare_length(text: str, now: datetime) -> Due | None:
    """ "2 hours" and "in 1h 30m". A bare number has no unit, and is refused."""
    return None if text[-1:].isdecimal() else Due(now + parse_duration(text, field="due"))


def _positions(dates: list[Resolved], times: list[Clock]) -> set[int]:
    runs = [(found.first, found.expression.stop) for found in dates] + [(found.first, found.stop) for found in times]
    return {at for first, stop in runs for at in range(first, stop)}


def _understood(said: Utterance, used: set[int]) -> bool:
    return all(at in used or word in _FILLERS or word in PARTS_OF_DAY or not word for at, word in enumerate(said.words))


def _delay(said: Utterance) -> tuple[datetime, range] | None:
    """ "In 20 minutes", "in an hour and a half", "within 2 hours 15 minutes", "ten minutes from now"."""
    for at in range(1, said.count):
        seconds, stop = 0.0, at
        while (found := measure(said, said.skip(stop, "and") if seconds else stop)) and found[1] in CLOCK_UNITS:
            seconds, stop = seconds + found[0].value * CLOCK_UNITS[found[1]], found[0].stop
        first = at - 1 - (said.words[at - 1] in ("about", "around"))
        trailing = said.words[stop : stop + 2] == ["from", "now"]
        if seconds and (trailing or said.words[first] in ("in", "within")):
            stop = stop + 2 if trailing else said.skip(stop, "'", "'s", "time")
            return said.now.astimezone(UTC) + timedelta(seconds=seconds), range(at if trailing else first, stop)
    return None


def _clocks(said: Utterance, dates: list[Resolved]) -> list[Clock]:
    """The times of day outside the dates."""
    taken = {at for found in dates for at in range(found.at, found.expression.stop)}
    found: list[Clock] = []
    for at in range(said.count):
        if at not in taken and (not found or at >= found[-1].stop) and (clock := clocks.clock_at(said, at)):
            found.append(clock)
    return found


def _part(said: Utterance, found: Resolved | None) -> str | None:
    near = said.words[max(0, found.first - 3) : found.expression.stop + 6] if found else said.words
    return next((word for word in near if word in PARTS_OF_DAY and (word != "lunch" or not found)), None)


def _moment(said: Utterance, found: Resolved | None, times: list[Clock]) -> datetime:
    """The instant that a date and a time of day name together. Either may be missing."""
    now, part = said.now.astimezone(UTC), _part(said, found)
    clock = times[0] if times else None
    zone = (clock and clock.zone) or said.zone
    hour = clock.settled(part) if clock else PARTS_OF_DAY.get(part or "")

    def on(day: date, at: time) -> datetime:
        return datetime.combine(day, at, zone).astimezone(UTC)

    if found is None:
        today = local(now, zone).date()
        moment = on(today, hour or START_OF_DAY)
        if moment <= now and clock and said.words[clock.first] in ("end", "eod"):
            moment = on(today, LAST_MINUTE)
        return moment if moment > now else on(today + DAY, hour or START_OF_DAY)
    day, deadline = _day(said, found)
    if hour is None:
        counted = said.words[found.at] == "in" or said.words[found.expression.stop - 1] == "now"
        hour = said.now.time() if counted else CLOSE_OF_DAY if deadline else START_OF_DAY
    elif clock and hour.hour <= 4 and ("night" in (part or "") or said.words[clock.stop - 1] == "midnight"):
        day += DAY  # the small hours of "Friday night" are on Saturday
    moment = on(day, hour)
    if moment > now or day != said.today:
        return moment
    if found.expression.cycle != ONCE:
        later = [period.start for period in found.expression.near(day) if period.start > day]
        if later and (clock or part or not deadline):
            return on(later[0], hour)
    if clock:
        return on(day, hour.replace(hour=hour.hour + 12)) if clock.open and hour.hour < 12 and not part else moment
    return next((on(day, at) for at in (CLOSE_OF_DAY, LAST_MINUTE) if on(day, at) > now), now)


def _day(said: Utterance, found: Resolved) -> tuple[date, bool]:
    """The day of a period on which something is due, and whether it is a deadline, due by the close of that day."""
    period, named = found.period, said.words[found.at : found.expression.stop]
    counted = measure(said, said.skip(found.at, "in", "about"))
    if counted and counted[1] not in CLOCK_UNITS and (named[0] == "in" or named[-1] == "now"):
        return shift(said.today, counted[0].value, counted[1]), False
    running = period.start <= said.today < period.end
    if period.days == 1:
        return period.start, found.role == "until"
    if found.role == "before" or not (running or "end" in named):
        return period.start, False
    if "week" in named and period.last.weekday() > SATURDAY:
        return max(
            period.last - 2 * DAY, said.today if running else period.start
        ), True  # a working week ends on Friday
    return period.last, True


def _repeating(said: Utterance, repeat: Repeat) -> Due | None:
    parts, used = repeat
    for at in used:
        said.words[at] = said.words[at] if said.words[at] == "nightly" else "on"
    dates = list(resolve(said, FUTURE))
    times = _clocks(said, dates)
    ends = [found for found in dates if found.role == "until"]
    starts = [found for found in dates if found.role != "until"]
    if len(ends) > 1 or len(starts) > 1 or not _understood(said, used | _positions(dates, times)):
        return None
    if any(clock.zone for clock in times):
        return None  # a rule follows one zone's clock
    now = said.now.astimezone(UTC)
    day = max(_day(said, starts[0])[0], said.today) if starts else said.today
    if parts["FREQ"] in ("MINUTELY", "HOURLY"):
        step = timedelta(minutes=int(parts.get("INTERVAL", 1)) * (60 if parts["FREQ"] == "HOURLY" else 1))
        start = _moment(said, starts[0] if starts else None, times) if starts or times else now + step
        if len(times) > 1:
            return None
    else:
        if not _add_times(parts, [clock.settled(_part(said, None)) for clock in times], _part(said, None)):
            return None
        _add_day(parts, day)
        start = datetime.combine(day, time(), said.zone)
    if ends:
        parts["UNTIL"] = (
            f"{datetime.combine(ends[0].period.last, time(23, 59, 59), said.zone).astimezone(UTC):%Y%m%dT%H%M%SZ}"
        )
    rule = ";".join(f"{name}={value}" for name, value in parts.items())
    # "Every other Friday" starts with the coming Friday, whichever week that is in.
    named = "BYDAY" in parts or "BYMONTHDAY" in parts
    soonest = ";".join(part for part in rule.split(";") if not (named and part.startswith("INTERVAL")))
    first = next_occurrence(soonest, start, max(now, start - _TICK), said.zone)
    return Due(first, rule) if first else None


def _add_times(parts: dict[str, str], times: list[time], part: str | None) -> bool:
    """Put the times in the rule, so that a first occurrence moved by a change of clocks moves no other."""
    times = times or [PARTS_OF_DAY.get(part or "", START_OF_DAY)]
    parts["BYHOUR"] = ",".join(str(hour) for hour in sorted({at.hour for at in times}))
    parts["BYMINUTE"] = str(times[0].minute)
    return len({at.minute for at in times}) == 1


def _add_day(parts: dict[str, str], day: date) -> None:
    """Make a monthly rule for the 29th, 30th or 31st fall on the last day of a shorter month, not skip it."""
    if parts["FREQ"] != "MONTHLY" or "BYDAY" in parts or "," in parts["BYHOUR"]:
        return
    wanted = parts.get("BYMONTHDAY", str(day.day))
    if wanted in ("29", "30", "31"):
        parts["BYMONTHDAY"] = ",".join(map(str, range(28, int(wanted) + 1)))
        parts["BYSETPOS"] = "-1"
