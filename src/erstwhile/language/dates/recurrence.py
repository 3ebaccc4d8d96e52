"""Step through an RFC 5545 recurrence rule on a zone's wall clock."""

from datetime import UTC, datetime, timedelta, tzinfo

from erstwhile.errors import InputError
from erstwhile.language.dates.periods import DAY, local, month_start
from erstwhile.language.instants import LAST_YEAR, is_whole_day, parse_time, shown

_SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600, "DAILY": 86400, "WEEKLY": 7 * 86400}
_MONTHS = {"MONTHLY": 1, "YEARLY": 12}
_DAY_FILTERS = ("BYMONTH", "BYWEEKNO", "BYYEARDAY", "BYMONTHDAY", "BYDAY", "BYEASTER", "WKST")
_LONGEST_RULE, _HIGHEST_COUNT = 500, 10_000
_CALENDAR_CYCLE = 400


def next_occurrence(repeat: str, first: datetime, after: datetime, zone: tzinfo) -> datetime | None:
    """The earliest occurrence later than `after` of a rule that starts at `first`, in UTC; None if it has ended.

    Times of day follow the zone's clock. One that a change of clocks skips comes an hour late, and one that it
    doubles comes once. A plain "every N hours" or "minutes" counts elapsed time. A bad rule raises `InputError`.
    """
    first, after = (local(moment, zone).astimezone(UTC) for moment in (first, after))
    try:
        parts = _parts(repeat)
        until = _until(parts.pop("UNTIL"), zone) if "UNTIL" in parts else None
        elapsed = _SECONDS.get(parts["FREQ"], 86400) < 86400 and parts.keys() <= {"FREQ", "INTERVAL", "COUNT"}
        found = _by_elapsed_time(parts, first, after) if elapsed else _by_wall_clock(parts, first, after, zone)
    except OverflowError:
        return None
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(
            "repeat", f"cannot follow {shown(repeat)}; give an RFC 5545 rule such as FREQ=WEEKLY;BYDAY=MO,TH"
        ) from error
    return found if found and found.year <= LAST_YEAR and (until is None or found <= until) else None


def _parts(repeat: str) -> dict[str, str]:
    if len(repeat) > _LONGEST_RULE or len(repeat.split()) != 1:
        raise ValueError("not one rule")
    parts = dict(part.split("=") for part in repeat.strip().upper().removeprefix("RRULE:").split(";") if part)
    frequency = parts["FREQ"]
    if int(parts.setdefault("INTERVAL", "1")) < 1 or not 1 <= int(parts.get("COUNT", 1)) <= _HIGHEST_COUNT:
        raise ValueError("interval or count out of range")
    filtered = any(name.startswith("BY") for name in parts)
    if (frequency == "SECONDLY" and filtered) or (frequency in ("MINUTELY", "HOURLY") and "BYSETPOS" in parts):
        raise ValueError("a search that may never end")
    return parts


def _until(text: str, zone: tzinfo) -> datetime:
    return parse_time(text + "T235959" if is_whole_day(text) else text, field="repeat", zone=zone)


def _by_elapsed_time(parts: dict[str, str], first: datetime, after: datetime) -> datetime | None:
    step = timedelta(seconds=_SECONDS[parts["FREQ"]] * int(parts["INTERVAL"]))
    passed = max(0, (after - first) // step + 1)
    return first + passed * step if passed < int(parts.get("COUNT", passed + 1)) else None


def _by_wall_clock(parts: dict[str, str], first: datetime, after: datetime, zone: tzinfo) -> datetime | None:
    from dateutil.rrule import rrulestr

    start = local(first, zone).replace(tzinfo=None)
    earliest = max(start, local(after, zone).replace(tzinfo=None)) - timedelta(hours=3)
    if "COUNT" not in parts:
        start = _skip_ahead(parts, start, earliest - DAY)
    # dateutil hunts to the year 9999 for a day that never comes (30 February), so start it near there.
    years = max(0, (9900 - start.year) // _CALENDAR_CYCLE * _CALENDAR_CYCLE)
    text = ";".join(f"{name}={value}" for name, value in parts.items())
    start = start.replace(year=start.year + years)
    days = [f"{name}={parts[name]}" for name in _DAY_FILTERS if name in parts]
    # Hunting by the day is a thousand times quicker than by the minute.
    if parts["FREQ"] == "MINUTELY" and not any(rrulestr(";".join(["FREQ=DAILY", *days]), dtstart=start)):
        return None
    for shifted in rrulestr(text, dtstart=start):
        wall = shifted.replace(year=shifted.year - years, microsecond=first.microsecond)
        if (
            wall >= earliest
            and (moment := wall.replace(tzinfo=zone, fold=0).astimezone(UTC)) > after
            and moment >= first
        ):
            return moment
    return None


def _skip_ahead(parts: dict[str, str], start: datetime, target: datetime) -> datetime:
    """A later start, whole intervals on, that gives the same occurrences from `target` onwards."""
    frequency, interval = parts["FREQ"], int(parts["INTERVAL"])
    if frequency in _SECONDS:
        step = timedelta(seconds=_SECONDS[frequency] * interval)
        return start + max(0, (target - start) // step - 1) * step
    months = _MONTHS[frequency] * interval
    steps = ((target.year - start.year) * 12 + target.month - start.month) // months - 1
    if steps < 1:
        return start
    if not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"}:
        parts["BYMONTHDAY"] = str(start.day)  # the new start is a 1st, and no longer implies the day
        if frequency == "YEARLY":
            parts.setdefault("BYMONTH", str(start.month))
    return datetime.combine(month_start(start.year, start.month + steps * months), start.time())
