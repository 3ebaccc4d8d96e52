"""The window that a phrase such as "the week after" marks out beside an event."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from erstwhile.language.dates import periods as calendar
from erstwhile.language.dates.periods import DAY, SATURDAY, Period, containing, local, midnight
from erstwhile.language.dates.relative import away
from erstwhile.language.dates.tokens import Quantity
from erstwhile.language.dates.words import CLOCK_UNITS, WEEKDAYS
from erstwhile.language.instants import FIRST_YEAR, LAST_YEAR

_EARLIEST, _LATEST = datetime(FIRST_YEAR, 1, 1, tzinfo=UTC), datetime(LAST_YEAR, 12, 31, tzinfo=UTC)
_OWN_DAY = timedelta(hours=25)


@dataclass(frozen=True, slots=True)
class Reach:
    """How far from an event a phrase points.

    `shape` is "nth" (the second Sunday after), "away" (two weeks after), "within" (in the two weeks after), "same"
    (the week that), or "" when no distance is stated. `unit` is a unit of time or a weekday.
    """

    shape: str = ""
    unit: str = "day"
    count: float = 1
    vague: bool = False


@dataclass(frozen=True, slots=True)
class Anchor:
    """A time that is set by an event, which must first be looked up.

    `phrases` are the event's own words (two for "between") and `spans` their offsets. `span` covers the whole
    temporal expression. `relation` is "after", "before", "at", "during", "between" or "since". `precise` is true when
    a unit or a distance is stated; a bare "before X" may equally ask for the previous value.
    """

    phrases: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]
    span: tuple[int, int]
    relation: str
    precise: bool
    reach: Reach = Reach()

    def window(self, start: datetime, end: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
        """The half-open window, in UTC, given the event's own interval. A bare "before" or "after" is open-ended.

        For "between", pass the start of the first event and the end of the second.
        """
        start, end = sorted(local(moment, zone).astimezone(UTC) for moment in (start, end))
        try:
            return self._window(start, max(end, start + timedelta(microseconds=1)), zone)
        except (ValueError, OverflowError):  # the distance runs off the calendar
            return (_EARLIEST, end) if self.relation == "before" else (start, _LATEST)

    def _window(self, start: datetime, end: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
        reach, side = self.reach, {"before": -1, "after": 1, "since": 1}.get(self.relation, 0)
        last = local(end - timedelta(microseconds=1), zone).date()
        event = Period(local(start, zone).date(), last + DAY, "days")
        # What happened just before or after an event may share its day, so a short event stays inside the window.
        near_start, near_end = min(end, start + _OWN_DAY), max(start, end - _OWN_DAY)
        if side and not reach.shape:
            return (_EARLIEST, near_start) if side < 0 else (start, _LATEST)
        if reach.unit in CLOCK_UNITS:
            length = timedelta(seconds=max(3600, 2 * reach.count * CLOCK_UNITS[reach.unit]))
            return (start - length, near_start) if side < 0 else (near_end, end + length)
        days = _beside(event, reach, side) if side else _around(event, reach)
        opens, closes = midnight(days.start, zone), midnight(days.end, zone)
        if reach.shape == "within":
            return (opens, near_start) if side < 0 else (near_end, closes)
        return opens, closes


def _around(event: Period, reach: Reach) -> Period:
    if reach.shape != "same":
        slack = DAY * round(reach.count if reach.vague else 0)
        return Period(event.start - slack, event.end + slack, "days")
    if reach.unit == "weekend":
        return calendar.weekend_around(event)
    unit = reach.unit if reach.unit in ("week", "month", "quarter", "year") else "day"
    first, last = containing(event.start, unit), containing(event.last, unit)
    if unit == "week":  # for many people the week starts on Sunday
        return Period(first.start - DAY, last.end + DAY * 6 * (event.last.weekday() == calendar.SUNDAY), unit)
    return Period(first.start, last.end, unit)


def _beside(event: Period, reach: Reach, side: int) -> Period:
    edge, nth = event.start if side < 0 else event.last, round(reach.count)
    if reach.unit in WEEKDAYS:
        day = calendar.on_or_before(edge - DAY if side < 0 else edge + 7 * DAY, WEEKDAYS[reach.unit])
        return calendar.one_day(calendar.shift(day, side * (nth - 1), "week"))
    if reach.unit == "weekend":
        saturday = calendar.weekend_before(edge).start if side < 0 else calendar.on_or_after(edge + DAY, SATURDAY)
        return calendar.weekend(calendar.shift(saturday, side * (nth - 1), "week"))
    if reach.shape == "away":
        found = away(edge, Quantity(reach.count, 0, reach.vague), reach.unit, side)
        slack = DAY * (reach.count > 1 and not reach.vague)
        return Period(found.start - slack, found.end + slack, found.grain)
    if reach.shape == "within":
        far = calendar.shift(edge, side * reach.count * (2 if reach.vague else 1), reach.unit)
        return Period(min(far, edge), max(far, edge) + DAY, "days")
    # "The week after" is the next seven days to some and the next calendar week to others: cover both.
    ends = sorted(calendar.shift(edge, side * step, reach.unit) for step in (nth - 1, nth))
    run = Period(ends[0] + DAY * (side > 0), ends[1] + DAY * (side > 0), "days")
    if reach.unit not in ("week", "month", "year"):
        return run
    whole = containing(edge, reach.unit, side * nth)
    return Period(min(run.start, whole.start), max(run.end, whole.end), "days")
