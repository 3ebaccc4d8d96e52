"""A histogram of when things were said, on the calendar of the configured zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.store import census
from erstwhile.types import from_micros, to_micros

MOST_BUCKETS = 120


@dataclass(frozen=True)
class Bucket:
    """The records said from the day `first` to the day `last`."""

    first: date
    last: date
    records: int


@dataclass(frozen=True)
class Activity:
    """`grain` is `day`, `week`, `month` or `year`. A very long span has several years in a bucket."""

    grain: str
    buckets: list[Bucket]


def histogram(engine: Engine, scope: str, since: str | None, until: str | None) -> Activity:
    """Counts over the days asked for, by default from the first record that `scope` sees to the last."""
    store, zone = engine.store, engine.settings.zone
    start, end = engine.optional_instant("since", since), engine.optional_instant("until", until)
    if start is not None and end is not None and end < start:
        raise InputError("until", f"{until} is before {since}")
    with store.reading():
        tallies = census.by_scope(store, scope)
        if not tallies:
            return Activity("day", [])
        start = min(tally.first for tally in tallies) if start is None else start
        end = max(tally.last for tally in tallies) if end is None else end
        grain, days = _edges(*(from_micros(instant).astimezone(zone).date() for instant in (start, end)))
        edges = [to_micros(datetime.combine(day, time(), zone)) for day in days]
        counts = census.by_time(store, [tally.scope for tally in tallies] if scope else None, edges)
    spans = zip(days, days[1:], counts, strict=False)
    return Activity(grain, [Bucket(first, after - timedelta(days=1), count) for first, after, count in spans])


def _edges(first: date, last: date) -> tuple[str, list[date]]:
    """The finest grain that fits, and the day on which each bucket starts, then the day after the last."""
    length = (last - first).days
    if length < MOST_BUCKETS:
        grain, origin, step = "day", first, relativedelta(days=1)
    elif length < 7 * (MOST_BUCKETS - 2):
        grain, origin, step = "week", first - timedelta(days=first.weekday()), relativedelta(weeks=1)
    elif length < 30 * (MOST_BUCKETS - 2):
        grain, origin, step = "month", first.replace(day=1), relativedelta(months=1)
    else:
        years = (last.year - first.year) // MOST_BUCKETS + 1
        grain, origin, step = "year", first.replace(month=1, day=1), relativedelta(years=years)
    edges = [first]
    while edges[-1] <= last:
        edges.append(min(origin + step * len(edges), last + timedelta(days=1)))
    return grain, edges
