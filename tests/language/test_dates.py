"""Dates in text. Every sentence here is invented."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.errors import InputError
from erstwhile.language.dates import find_anchor, find_dates, find_due, parse_due
from erstwhile.language.dates.grammar import rules

SAID = datetime(2026, 4, 15, 10, tzinfo=UTC)  # a Wednesday


def days(mention):
    """The first and last day, as "04-03..04-05", with the year only where it is not 2026."""
    first, last = (str(day.date()).removeprefix("2026-") for day in (mention.start, mention.end - timedelta(1)))
    return first if first == last else f"{first}..{last}"


def table(text):
    return [tuple(part.strip() for part in line.split("=>")) for line in text.strip().splitlines()]


STATEMENTS = """
Signed on 3 April 2026. => 04-03
Signed April 3rd, 2024 => 2024-04-03
the third of April => 04-03
Dec. 19 was icy => 2025-12-19
2026-04-03 => 04-03
Logged 2026-04-03T23:30:00-05:00 => 04-04
2026/04/03 and 03.04.2026 and 03-Apr-26 => 04-03 04-03 04-03
It broke on 23/03 => 03-23
It broke on 3/23 => 03-23
We married on 29 February => 2024-02-29
today, yesterday, tomorrow => 04-15 04-14 04-16
This morning beat last night => 04-15 04-14
the day before yesterday => 04-13
the day after tomorrow => 04-17
I swam on Friday => 04-10
I swam on Wednesday => 04-08
I'll swim on Friday => 04-17
The kiln arrives on Friday => 04-17
I fired it on Monday and will glaze it on Monday => 04-13 04-20
I booked a table for Friday => 04-17
We pushed the review to Friday => 04-17
last Friday, this Friday, next Friday => 04-10 04-17 04-24
the Friday before last => 04-03
on Tuesday last week => 04-07
a week ago today => 04-08
a week on Friday => 04-24
two weekends ago => 04-04..04-05
three days ago => 04-12
three weeks ago => 03-22..03-28
two months ago => 01-31..03-02
We leave in ten days => 04-25
I paid on the 20th => 03-20
I'll pay on the 10th => 05-10
It was Monday the 16th => 03-16
We got there on 20 January and left on the morning of the 22nd => 01-20 01-22
I was away April 7-13 last year => 2025-04-07..2025-04-13
The fair is 26 to 28 June => 06-26..06-28
We camped Friday through Sunday => 04-10..04-12
between the 13th and the 18th of this month => 04-13..04-18
We were shut Dec 19 thru New Year's Day => 2025-12-19..01-01
I was ill from September 20 to the end of that month => 2025-09-20..2025-09-30
from 28 December to 3 January 2020 => 2019-12-28..2020-01-03
between March 12 and March 23, 2025 => 2025-03-12..2025-03-23
It moved from Monday to Friday => 04-13 04-17
Monday 9 to Friday 13 March => 03-09..03-13
the Fourth of July weekend => 2025-07-04..2025-07-06
I lived there from 2019 to 2021 => 2019-01-01..2021-12-31
We sailed the weekend of 14 March => 03-14..03-15
I painted over the weekend => 04-11..04-12
I'm painting this weekend => 04-18..04-19
the week of March 11 => 03-09..03-15
the week before last => 03-30..04-05
last week and next month => 04-06..04-12 05-01..05-31
the first full week of March => 03-02..03-08
the last full week of March => 03-23..03-29
It fell on the Thursday of the week of 21 July => 2025-07-24
Back in September, the last Saturday of the month, I ran => 2025-09-01..2025-09-30 2025-09-27
the second Tuesday in March 2026 => 03-10
early March, mid-March, late March => 03-01..03-12 03-10..03-21 03-20..03-31
earlier this week => 04-13..04-15
at the end of last year => 2025-08-22..2025-12-31
I moved in May => 2025-05-01..2025-05-31
I'm moving in May => 05-01..05-31
last summer => 2025-06-01..2025-08-31
last winter => 2025-12-01..02-28
Q3 2025 => 2025-07-01..2025-09-30
I graduated in 2011 => 2011-01-01..2011-12-31
the past 10 days => 04-05..04-15
We met at Easter => 04-05
over Labor Day weekend => 2025-08-30..2025-09-01
Thanksgiving 2024 => 2024-11-28
the Saturday before Christmas => 2025-12-20
two days before Christmas => 2025-12-23
It is 40 a month from 1 April => 04-01
It is 40 a month from the 20th => 04-20
I fell on 3 March and saw a doctor the next day => 03-03 03-04
"""
QUESTIONS = """
What broke on Wednesday? => 04-15
What broke on 16 April? => 2025-04-16
phone plan in june => 2025-06-01..2025-06-30
What did I say was due on Friday? => 04-10
What is due on Friday? => 04-17
Where am I staying on the 20th? => 04-20
Who will chair in June? => 06-01..06-30
"""
LOOK_ALIKES = """
I swim on Mondays
every Friday
every other Friday
Every Monday and Thursday I lift
I usually rest on Sunday
Open Tuesday to Thursday, 09:00-15:00
Rent is due on the 1st of every month
The club meets on the first Tuesday of the month
You may go, and this may help. May I?
Option 2 may fail
We march 10 miles
April said June and May are coming
I had a letter from April
Upgrade to 3.4.12 or v2.10.2024 or version 1.2.2024
an 80/20 split, on call 24/7
Add 1/2 cup, and cut it by 3/4
10.0.12.1 and 192.168.1.10
INC-2024 and backup-2026-04-03.tar and #2019
It costs $2026, up from 2000 to 3000
done in 2000 steps
We sat in the sun
on the 3rd floor, for the first time
Wait a second
I built it in three days
a bad fall, a spring in my step
my last week at the mill
the Sunday after I moved
31 February and 2026-13-45
"""


@pytest.mark.parametrize(("text", "expected"), table(STATEMENTS))
def test_statements(text, expected):
    assert " ".join(map(days, find_dates(text, SAID, zone=UTC))) == expected


@pytest.mark.parametrize(("text", "expected"), table(QUESTIONS))
def test_questions_look_back_unless_they_ask_ahead(text, expected):
    assert " ".join(map(days, find_dates(text, SAID, zone=UTC, question=True))) == expected


@pytest.mark.parametrize("text", LOOK_ALIKES.strip().splitlines())
def test_look_alikes_are_not_dates(text):
    assert [mention.text for mention in find_dates(text, SAID, zone=UTC)] == []


@pytest.mark.parametrize(
    ("phrase", "role", "grain"),
    [
        ("on Friday", "on", "day"), ("as of 1 May", "from", "day"), ("starting on the 20th", "from", "day"),
        ("since last week", "from", "week"), ("until the end of May", "until", "days"), ("by Q3", "until", "quarter"),
        ("before June", "before", "month"), ("after last summer", "after", "season"), ("in 2019", "on", "year"),
        ("from 3 to 5 May", "on", "days"), ("from Monday to Friday", "on", "days"),
    ],
)  # fmt: skip
def test_the_preposition_is_in_the_span_and_gives_the_role(phrase, role, grain):
    (mention,) = find_dates(f"İt’s ok 🙂\n so  {phrase}, then.", SAID, zone=UTC)
    assert (mention.text, mention.role, mention.grain, mention.vague) == (phrase, role, grain, False)


@pytest.mark.parametrize(
    ("text", "day"),
    [("a few weeks ago", date(2026, 3, 12)), ("recently", date(2026, 4, 1)), ("the other day", date(2026, 4, 11))],
)
def test_vague_phrases_are_generous_and_marked(text, day):
    (mention,) = find_dates(text, SAID, zone=UTC)
    assert mention.vague
    assert mention.start.date() <= day < mention.end.date() <= date(2026, 4, 16)


@pytest.mark.parametrize(
    ("text", "order", "day", "taken"),
    [
        ("03/04/2026", "dmy", "04-03", "dmy"), ("03/04/2026", "mdy", "03-04", "mdy"),
        ("23/04/2026", "mdy", "04-23", None), ("04/23/2026", "dmy", "04-23", None),
        ("04/04/2026", "dmy", "04-04", None),
    ],
)  # fmt: skip
def test_order_is_reported_only_when_it_decided(text, order, day, taken):
    (mention,) = find_dates(text, SAID, zone=UTC, order=order)
    assert (days(mention), mention.order) == (day, taken)


def test_days_and_seasons_follow_the_zone():
    (short,) = find_dates("yesterday", datetime(2026, 3, 29, 23, 30, tzinfo=UTC), zone=ZoneInfo("Europe/London"))
    assert (short.start, short.end) == (datetime(2026, 3, 29, tzinfo=UTC), datetime(2026, 3, 29, 23, tzinfo=UTC))
    sydney = ZoneInfo("Australia/Sydney")
    (summer,) = find_dates("last summer", SAID, zone=sydney)
    assert summer.start.astimezone(sydney).date() == date(2025, 12, 1)


@pytest.mark.parametrize("piece", ["1", "1-", "1.", "the day after ", "Monday to ", " ", "a'"])
def test_huge_repetitive_text_is_survived(piece):
    assert days(find_dates("Yesterday. " + piece * (30_000 // len(piece)), SAID, zone=UTC)[0]) == "04-14"


GLUE = "the the the of of to and - , . ago before after every at from until between when while full I was will half"
ODD = "0 1 3 15 31 99 9999 2026 1st 22nd 3/4 2026-04-03 17:00 9pm '26 's ² ٣ İ \n \ud800 days hours that there"
PHRASES = st.lists(
    st.sampled_from(sorted(rules())) | st.sampled_from(GLUE.split()) | st.sampled_from(ODD.split(" ")), max_size=10
).map(" ".join)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    PHRASES | st.text(max_size=30),
    st.datetimes(datetime(1000, 1, 2), datetime(9000, 1, 1), timezones=st.just(UTC)),
    st.sampled_from([UTC, ZoneInfo("America/Santiago"), ZoneInfo("Pacific/Apia")]),
    st.booleans(),
)
def test_any_text_gives_well_formed_results(text, said, zone, question):
    reached = 0
    for mention in find_dates(text, said, zone=zone, question=question):
        assert reached <= mention.span[0] < mention.span[1]
        assert text[slice(*mention.span)] == mention.text
        assert mention.start < mention.end
        reached = mention.span[1]
    if anchor := find_anchor(text):
        assert anchor.phrases == tuple(text[start:end] for start, end in anchor.spans)
        start, end = anchor.window(said, said + timedelta(1), zone)
        assert start < end
    due = find_due(text, now=said, zone=zone)
    assert due is None or due > said
    try:
        assert parse_due(text, now=said, zone=zone).at.tzinfo is UTC
    except InputError as refusal:
        assert refusal.field == "due"


@pytest.mark.parametrize("question", ["What is on Friday?", "What's on Friday?", "What is on 20 December?"])
def test_asking_what_is_on_looks_ahead(question):
    (mention,) = find_dates(question, SAID, zone=UTC, question=True)
    assert mention.start > SAID
