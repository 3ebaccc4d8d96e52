from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.errors import InputError
from erstwhile.language.instants import is_whole_day, parse_duration, parse_time

BERLIN = ZoneInfo("Europe/Berlin")
MOMENT = datetime(2026, 4, 3, 12, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        MOMENT, datetime(2026, 4, 3, 14, 5), "2026-04-03T12:05:00Z", " 2026-04-03 14:05 ", "2026-04-03 2:05 pm",
        "20260403T120500Z", "20260403140500", "3 April 2026 2:05 pm", "2:05 pm on 3 April, 2026", "03/04/2026 14:05",
        "03.04.26, 14:05", "2026/04/03 (Fri) 14:05", "Fri, 03 Apr 2026 08:05:00 -0400", "April 3rd, 2026 8:05 AM EDT",
        "Fri Apr 03 2026 14:05:00 GMT+0200 (Central European Summer Time)", "2026-04-03 12:05:00 UTC",
        "2026-04-03 08:05:00 -0400", "Fri Apr  3 14:05:00 2026", MOMENT.timestamp(), int(MOMENT.timestamp()) * 1000,
        str(int(MOMENT.timestamp())), str(int(MOMENT.timestamp()) * 1000),
    ],
)  # fmt: skip
def test_spellings_of_one_instant(value):
    read = parse_time(value, field="at", zone=BERLIN)
    assert read == MOMENT
    assert read.tzinfo is UTC
    assert not is_whole_day(value)


@pytest.mark.parametrize(
    "value", [date(2026, 4, 3), "2026-04-03", "2026/04/03", "03.04.2026", "20260403", "Friday 3 April 2026"]
)
def test_a_day_starts_at_midnight_in_the_zone(value):
    assert parse_time(value, field="at", zone=BERLIN) == datetime(2026, 4, 2, 22, tzinfo=UTC)
    assert is_whole_day(value)


def test_order_settles_only_ambiguous_dates():
    assert parse_time("03/04/2026", field="at", zone=UTC, order="mdy").month == 3
    assert parse_time("23/04/2026", field="at", zone=UTC, order="mdy").month == 4
    assert parse_time("04/23/2026", field="at", zone=UTC, order="dmy").month == 4


@pytest.mark.parametrize(
    "value",
    [
        "", "2026", "2026-04", "April 2026", "3 April", "14:05", "Friday", "yesterday", "2026-02-30", "2026-13-01",
        "0001-01-01", "3 April 0026", "9999-12-31", "3 April 2026 14:05 XYZ", "2026-04-03T25:00", "1.2.3", True, None,
        b"2026-04-03", [], float("nan"), float("inf"), 1e30, date.max, date.min,
        pytest.param(10**5000, id="huge"), pytest.param("9" * 10**6, id="long"),
    ],
)  # fmt: skip
def test_unreadable_times_name_the_field_and_the_forms(value):
    with pytest.raises(InputError, match=r"^since: .*2026-04-03T14:05:00Z") as refusal:
        parse_time(value, field="since", zone=BERLIN)
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (timedelta(hours=1), 3600), (90, 90), ("1.5", 1.5), ("7d", 604800), ("2 Hours", 7200), ("1h30m", 5400),
        ("1 hour and 30 minutes", 5400), ("half an hour", 1800), ("a week", 604800), ("P1DT12H", 129600),
        ("PT5M", 300), ("P1M", 2592000),
    ],
)  # fmt: skip
def test_durations(value, seconds):
    assert parse_duration(value, field="ttl") == timedelta(seconds=seconds)


@pytest.mark.parametrize("value", [0, -1, "-7d", "", "P", "soon", "7 parsecs", True, None, float("nan"), 1e300, "0d"])
def test_unreadable_durations(value):
    with pytest.raises(InputError, match=r"^ttl: "):
        parse_duration(value, field="ttl")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"0123456789-/.:+ TZPdh²٣", "2026", "April", "pm", "UTC", "nan"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert parse_time(text, field="at", zone=BERLIN).tzinfo is UTC
    except InputError as refusal:
        assert refusal.field == "at"
    try:
        assert parse_duration(text, field="ttl") > timedelta(0)
    except InputError as refusal:
        assert refusal.field == "ttl"
