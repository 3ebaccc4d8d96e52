"""Due times and repeats."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.errors import InputError
from erstwhile.language.dates import find_due, next_occurrence, parse_due

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2026, 4, 15, 14, 10, tzinfo=ZONE)  # a Wednesday


def wall(moment):
    return moment and f"{moment.astimezone(ZONE):%m-%d %H:%M}"


def occurrences(text, now, count):
    due = parse_due(text, now=now, zone=ZONE)
    found = [due.at]
    while len(found) < count:
        found.append(next_occurrence(due.repeat, due.at, found[-1], ZONE))
    return found


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-05-01T08:00", "05-01 08:00"), (timedelta(hours=1), "04-15 15:10"), ("tomorrow at 9", "04-16 09:00"),
        ("in 20 minutes", "04-15 14:30"), ("in an hour and a half", "04-15 15:40"), ("2h", "04-15 16:10"),
        ("in 3 days", "04-18 14:10"), ("Friday 17:00", "04-17 17:00"), ("Wednesday 9am", "04-22 09:00"),
        ("wed 3pm", "04-15 15:00"), ("at 23:00", "04-15 23:00"), ("at 08:00", "04-16 08:00"), ("at 4", "04-15 16:00"),
        ("tonight", "04-15 20:00"), ("tonight at 9", "04-15 21:00"), ("Friday at midnight", "04-18 00:00"),
        ("end of day", "04-15 17:00"), ("next Monday", "04-20 09:00"), ("3 May at half past ten", "05-03 10:30"),
        ("end of the month", "04-30 17:00"), ("at 20:00 UTC", "04-15 16:00"), ("tomorrow evening", "04-16 18:00"),
    ],
)  # fmt: skip
def test_single_times(value, expected):
    due = parse_due(value, now=NOW, zone=ZONE)
    assert (wall(due.at), due.repeat) == (expected, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every weekday at 8:30", ["04-16 08:30", "04-17 08:30", "04-20 08:30"]),
        ("every 2 hours", ["04-15 16:10", "04-15 18:10"]),
        ("first of every month", ["05-01 09:00", "06-01 09:00"]),
        ("every month on the 31st", ["04-30 09:00", "05-31 09:00", "06-30 09:00"]),
        ("every other Monday", ["04-20 09:00", "05-04 09:00"]),
        ("Mondays and Thursdays at 4pm", ["04-16 16:00", "04-20 16:00"]),
        ("last Friday of every month", ["04-24 09:00", "05-29 09:00"]),
        ("every day until Friday", ["04-16 09:00", "04-17 09:00", None]),
        ("FREQ=DAILY;BYHOUR=7;BYMINUTE=0", ["04-16 07:00", "04-17 07:00"]),
    ],
)
def test_repeats(text, expected):
    assert [wall(moment) for moment in occurrences(text, NOW, len(expected))] == expected


@pytest.mark.parametrize(
    "value",
    ["", "banana", "5", "tomorrow at 25:00", "31 February", "2026-02-30", "every 0 days", "Friday unless it rains",
     "Monday or Tuesday", "every blue moon", "FREQ=OFTEN", "in 9999 years", None, True, timedelta(-1)],
)  # fmt: skip
def test_half_understood_is_refused(value):
    with pytest.raises(InputError, match=r"^when: "):
        parse_due(value, now=NOW, zone=ZONE, field="when")


def test_a_change_of_clocks_neither_skips_nor_repeats():
    spring = occurrences("daily at 02:30", datetime(2026, 3, 7, 12, tzinfo=ZONE), 2)
    assert [wall(moment) for moment in spring] == ["03-08 03:30", "03-09 02:30"]
    autumn = occurrences("daily at 01:30", datetime(2026, 10, 31, 12, tzinfo=ZONE), 2)
    assert [wall(moment) for moment in autumn] == ["11-01 01:30", "11-02 01:30"]
    hourly = occurrences("every hour", datetime(2026, 10, 31, 23, tzinfo=ZONE), 5)
    assert hourly[-1] - hourly[0] == timedelta(hours=4)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    st.sampled_from([
        "DAILY", "DAILY;COUNT=40", "WEEKLY", "WEEKLY;BYDAY=MO,SU", "MONTHLY", "MONTHLY;BYDAY=-1FR", "YEARLY",
        "MONTHLY;BYDAY=MO,TU;BYSETPOS=2", "YEARLY;BYMONTH=2,7", "HOURLY;BYDAY=SA",
    ]),
    st.integers(1, 5),
    st.datetimes(datetime(2020, 1, 1), datetime(2028, 1, 1)),
    st.integers(-48, 30_000),
)  # fmt: skip
def test_skipping_ahead_agrees_with_stepping(rule, interval, first, hours):
    rule, first = f"FREQ={rule};INTERVAL={interval}", first.replace(microsecond=0, tzinfo=UTC)
    after = first + timedelta(hours=hours)
    assert next_occurrence(rule, first, after, UTC) == rrulestr(rule, dtstart=first).after(after)


def test_rules_that_end_or_are_wrong():
    assert next_occurrence("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", NOW, NOW, ZONE) is None
    assert next_occurrence("FREQ=MINUTELY;BYHOUR=23;BYMONTH=4;BYMONTHDAY=31", NOW, NOW, ZONE) is None
    assert wall(next_occurrence("FREQ=MINUTELY;BYHOUR=23;BYMONTHDAY=31", NOW, NOW, ZONE)) == "05-31 23:00"
    for rule in ("", "often", "FREQ=DAILY;INTERVAL=0", "FREQ=WEEKLY;BYDAY=XX"):
        with pytest.raises(InputError, match=r"^repeat: "):
            next_occurrence(rule, NOW, NOW, ZONE)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I'll send the report by Friday noon", "04-17 12:00"), ("I'll send it by Friday", "04-17 17:00"),
        ("I saw it yesterday and will reply tomorrow at 3", "04-16 15:00"), ("I'll check in 10 minutes", "04-15 14:20"),
        ("We'll deploy at 6pm", "04-15 18:00"), ("I sent it on Friday", None), ("It ran in 10 minutes", None),
        ("I'll look at 3 options", None), ("I'll get to it", None),
    ],
)  # fmt: skip
def test_the_time_that_a_sentence_promises(sentence, expected):
    assert wall(find_due(sentence, now=NOW, zone=ZONE)) == expected
