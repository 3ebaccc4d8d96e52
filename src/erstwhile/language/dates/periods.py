"""Runs of whole days, and calendar arithmetic on them. Weeks start on Monday."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple

DAY = timedelta(days=1)
WEEK = timedelta(days=7)
SATURDAY, SUNDAY = 5, 6
UNIT_DAYS = {
    "day": 1,
    "week": 7,
    "weekend": 7,
    "fortnight": 14,
    "month": 30,
    "quarter": 91,
    "year": 365,
    "decade": 3652,
}
UNIT_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


class Period(NamedTuple):
    """The days from `start` up to, and not including, `end`."""

    start: date
    end: date
    grain: str

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def last(self) -> date:
        return self.end - DAY


def midnight(day: date, zone: tzinfo) -> datetime:
    """The instant, in UTC, at which the day starts in the zone."""
    return datetime(day.year, day.month, day.day, tzinfo=zone).astimezone(UTC)


def local(moment: datetime, zone: tzinfo) -> datetime:
    """The moment on the zone's clock. A naive one is taken to be there already."""
    return moment.replace(tzinfo=zone) if moment.tzinfo is None else moment.astimezone(zone)


def one_day(day: date) -> Period:
    return Period(day, day + DAY, "day")


def calendar_day(year: int, month: int, day: int) -> list[Period]:
    """That day, or nothing if the calendar lacks it."""
    try:
        return [one_day(date(year, month, day))]
    except ValueError:
        return []


def month_start(year: int, month: int) -> date:
    """The first of the month, where months outside 1 to 12 run on into other years."""
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)


def months(year: int, month: int, count: int = 1, grain: str = "month") -> Period:
    return Period(month_start(year, month), month_start(year, month + count), grain)


def shift(day: date, count: float, unit: str) -> date:
    """The day `count` units later. The 31st moves to the last day of a shorter month."""
    if unit not in UNIT_MONTHS or (count * UNIT_MONTHS[unit]) % 1:
        return day + DAY * round(count * UNIT_DAYS[unit])
    month = months(day.year, day.month + int(count * UNIT_MONTHS[unit]))
    return month.start.replace(day=min(day.day, month.days))


def containing(day: date, unit: str, offset: int = 0) -> Period:
    """The calendar day, week, month, quarter or year that holds the day, or the one `offset` later."""
    if unit == "day":
        return one_day(day + DAY * offset)
    if unit in UNIT_MONTHS:
        size = min(UNIT_MONTHS[unit], 12)
        return months(day.year, (day.month - 1) // size * size + 1 + offset * size, size, unit)
    monday = day + DAY * (7 * offset - day.weekday())
    return weekend(monday + DAY * SATURDAY) if unit == "weekend" else Period(monday, monday + WEEK, "week")


def weekend(saturday: date) -> Period:
    return Period(saturday, saturday + 2 * DAY, "days")


def on_or_after(day: date, weekday: int) -> date:
    return day + DAY * ((weekday - day.weekday()) % 7)


def on_or_before(day: date, weekday: int) -> date:
    return day - DAY * ((day.weekday() - weekday) % 7)


def weekend_before(day: date) -> Period:
    """The latest weekend that is over when the day starts."""
    return weekend(on_or_before(day - DAY, SUNDAY) - DAY)


def weekend_around(period: Period) -> Period:
    """The weekend at or nearest a day, stretched to hold a Thursday, Friday or Monday."""
    if period.days > 1:
        return period._replace(grain="days")
    day = period.start
    near = weekend_before(day) if day.weekday() < 2 else containing(day, "weekend")
    return near if day.weekday() in (1, 2) else Period(min(near.start, day), max(near.end, day + DAY), "days")


def nth_weekday(period: Period, weekday: int, nth: int) -> date:
    """The nth such weekday from the period's start, or from its end if `nth` is negative."""
    if nth < 0:
        return on_or_before(period.last, weekday) + WEEK * (nth + 1)
    return on_or_after(period.start, weekday) + WEEK * (nth - 1)


def part(period: Period, which: str) -> Period:
    """The "early", "mid" or "late" part. The parts overlap a little, as people's use of them does."""
    if period.days < 3:
        return period
    size = -(-period.days * 36 // 100)
    start = period.start + DAY * {"early": 0, "mid": (period.days - size) // 2, "late": period.days - size}[which]
    return Period(start, start + DAY * size, "season" if period.grain == "year" else "month" if size > 20 else "days")
