"""Times and durations given as values: arguments, options and fields of imported files."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from erstwhile.errors import InputError

FIRST_YEAR, LAST_YEAR = 1000, 9000
_LONGEST_TEXT = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As seconds this is the year 5138 and as milliseconds 1973, so anything larger is taken as milliseconds.
_MILLISECONDS_FROM = 1e11
# Nearer to 1970 than this, a number is more likely a year, a count or a length of time than an instant.
_EPOCH_FROM = 1e8
_TIME_FORMS = (
    "give a complete date in the years 1000 to 9000, such as 2026-04-03, 2026-04-03T14:05:00Z, "
    "'3 April 2026 2:05 pm' or '03/04/2026 14:05', or epoch seconds (nine digits or more) or milliseconds"
)
_DURATION_FORMS = "give a positive length of time, such as 90 (seconds), 7d, '2 hours', 1h30m or P1DT12H"

# Abbreviations with several meanings (IST) are left out; CST and BST take their English-speaking one.
ZONE_HOURS = {
    "UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8,
    "HST": -10, "SAST": 2, "MSK": 3, "SGT": 8, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13,
}  # fmt: skip
_UNIT_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w wk wks week weeks", 7 * 86400),
        ("fortnight fortnights", 14 * 86400),
        ("mo month months", 30 * 86400),
        ("y yr yrs year years", 365 * 86400),
    )
    for name in names.split()
}


def parse_time(value: object, *, field: str, zone: tzinfo, order: str = "dmy") -> datetime:
    """Read a datetime, a date, epoch seconds or milliseconds, or a complete date in text, as an instant in UTC.

    Input without an offset is in `zone`. `order` ("dmy" or "mdy") settles 03/04/2026. Anything incomplete,
    unreadable or outside the years 1000 to 9000 raises an `InputError` that names `field`.
    """
    try:
        moment = _read(value, order)
        if FIRST_YEAR <= moment.year <= LAST_YEAR:
            return (moment.replace(tzinfo=zone) if moment.utcoffset() is None else moment).astimezone(UTC)
    except (ValueError, ArithmeticError):
        pass
    raise InputError(field, f"cannot read {shown(value)} as a time; {_TIME_FORMS}")


def file_time(value: object) -> object:
    """A time from a file, fit for `parse_time`. There a small number counts from 1970, so that its row is kept."""
    number = 0 if isinstance(value, str) and re.fullmatch(r"\s*[-+]?0+(\.0+)?\s*", value) else value
    if isinstance(number, int | float) and not isinstance(number, bool) and abs(number) < _EPOCH_FROM:
        return _EPOCH + timedelta(seconds=number)
    return value


def zoned_time(instant: datetime, zone: tzinfo) -> str:
    """An instant to the minute, with the name of its zone: 2026-04-03 14:05 CEST."""
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M %Z}"


def is_whole_day(value: object) -> bool:
    """Whether the value names a day and no time of day: a `date`, or text such as "3 April 2026"."""
    if not isinstance(value, str):
        return isinstance(value, date) and not isinstance(value, datetime)
    try:
        return _read_text(value, "dmy")[1]
    except (ValueError, ArithmeticError):
        return False


def parse_duration(value: object, *, field: str) -> timedelta:
    """Read a positive timedelta, a number of seconds, "7d", "2 hours 30 minutes" or an ISO 8601 duration.

    A month is 30 days and a year 365. Anything else raises an `InputError` that names `field`.
    """
    try:
        length = value if isinstance(value, timedelta) else timedelta(seconds=_seconds(value))
    except (ValueError, ArithmeticError):
        length = timedelta(0)
    if not timedelta(0) < length <= timedelta(days=365_250):
        raise InputError(field, f"cannot read {shown(value)} as a duration; {_DURATION_FORMS}, up to 1,000 years")
    return length


def shown(value: object) -> str:
    """A short, printable form of a refused value."""
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:60] + "...")
    if value is None or isinstance(value, float | date | timedelta) or (isinstance(value, int) and abs(value) < 1e30):
        return str(value)
    return f"this {type(value).__name__}"


def full_year(year: int) -> int:
    """Two-digit years follow POSIX: 69 to 99 are in the 1900s."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)


def _read(value: object, order: str) -> datetime:
    if isinstance(value, str):
        return _read_text(value, order)[0]
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    raise ValueError("not a time")


def _from_epoch(number: float) -> datetime:
    if abs(number) < _EPOCH_FROM:
        raise ValueError("too small for an epoch time")
    return _EPOCH + (timedelta(milliseconds=number) if abs(number) >= _MILLISECONDS_FROM else timedelta(seconds=number))


def _read_text(text: str, order: str) -> tuple[datetime, bool]:
    """The moment, and whether the text left out the time of day."""
    text = text.strip()
    if len(text) > _LONGEST_TEXT:
        raise ValueError("too long")
    if text[4:5] == "-" and text[7:8] == "-" and text[10:11] in ("", "T", "t", " "):
        try:
            return datetime.fromisoformat(text), len(text) == 10
        except ValueError:
            pass  # "2026-04-03 2:05 pm" is not ISO, but can be read
    if re.fullmatch(r"\d{8}(T\d{4}.*)?|\d{4}-W\d\d-\d(T.*)?", text):
        return datetime.fromisoformat(text), "T" not in text
    if re.fullmatch(r"(19|20)\d{12}", text):
        return datetime.strptime(text, "%Y%m%d%H%M%S"), False
    if re.fullmatch(r"[-+]?\d+(\.\d+)?", text):
        return _from_epoch(float(text)), False
    return _read_spelled(text, order)


def _read_spelled(text: str, order: str) -> tuple[datetime, bool]:
    from dateutil import parser

    text = re.sub(r"\([A-Za-z ]*\)", " ", " ".join(text.split()))  # "(Fri)", "(Central European Time)"
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", " ", text)  # dateutil would reverse the sign, as POSIX does
    text = re.sub(r"(?<![\d:.])(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?!\d)", lambda m: _as_iso(m, order), text, count=1)
    if re.search(r"(?<![\d:.+-])0\d{3}(?!\d)", text):
        raise ValueError("an early year, which dateutil would move to this century")
    # Two different defaults expose whatever the text left out.
    one, other = (
        parser.parse(text, default=default, dayfirst=False, tzinfos=_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2, 1))
    )
    if one.date() != other.date():
        raise ValueError("incomplete")
    return one, one.hour != other.hour


def _as_iso(match: re.Match[str], order: str) -> str:
    first, second, third = int(match[1]), int(match[3]), int(match[4])
    if len(match[1]) > 2:
        return date(first, second, third).isoformat()
    if len(match[4]) not in (2, 4):
        raise ValueError("not a year")
    day, month = (second, first) if second > 12 or (order == "mdy" and first <= 12) else (first, second)
    return date(full_year(third) if len(match[4]) == 2 else third, month, day).isoformat()


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in ZONE_HOURS:
        raise ValueError("unknown zone")
    return ZONE_HOURS[name] * 3600


def _seconds(value: object) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
        raise ValueError("not a duration")
    text = value.strip().lower()
    number = r"\d+(?:\.\d+)?"
    if re.fullmatch(number, text):
        return float(text)
    if iso := re.fullmatch(rf"p((?:{number}[ymwd])*)(?:t((?:{number}[hms])+))?", text):
        text = iso[1].replace("m", "mo") + (iso[2] or "")
    text = re.sub(r"\b(?:an?|one) ", "1 ", re.sub(r"\bhalf an? ", "0.5 ", text))
    part = rf"({number}) *([a-z]+)(?:,? and |,? *)"
    parts = re.findall(part, text)
    if re.sub(part, "", text) or any(unit not in _UNIT_SECONDS for _, unit in parts):
        raise ValueError("not a duration")
    return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in parts)
