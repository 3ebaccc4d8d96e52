"""Dates in languages other than English. Every sentence here is invented."""

import subprocess
import sys
import unicodedata
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date, format_skeleton
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.language.dates import find_dates

SAID = datetime(2026, 4, 15, 10, tzinfo=UTC)  # a Wednesday


def days(text, **options):
    """The first and last day of each date, as "04-03..04-05", with the year only where it is not 2026."""
    found = []
    for mention in find_dates(text, SAID, zone=UTC, **options):
        first, last = (str(day.date()).removeprefix("2026-") for day in (mention.start, mention.end - timedelta(1)))
        found.append(first if first == last else f"{first}..{last}")
    return " ".join(found)


def table(text):
    return [tuple(part.strip() for part in line.split("=>")) for line in text.strip().splitlines()]


STATEMENTS = """
Firmé el 12 de marzo de 2025. => 2025-03-12
el 1º de Julio del 2024 => 2024-07-01
12 dic 2025 => 2025-12-12
el 12 de marzo del año pasado => 2025-03-12
Ayer llovió, hoy no => 04-14 04-15
la semana pasada y el mes pasado => 04-06..04-12 03-01..03-31
La cita es el 20 de abril => 04-20
Mudei em março de 2024 => 2024-03-01..2024-03-31
Vendí 20 en marzo => 03-01..03-31
продал 20 в марте => 03-01..03-31
le 12 déc. 2025 => 2025-12-12
ontem e amanhã => 04-14 04-16
le 1er mars, puis le 3 fevrier => 03-01 02-03
en août 2025 => 2025-08-01..2025-08-31
J’ai nagé hier et avant-hier => 04-14 04-13
aujourd’hui ou demain => 04-15 04-16
le 29 février => 2024-02-29
Ich war am 12. März dort => 03-12
am 12. April 2025 => 2025-04-12
am 3. Okt. 2025 => 2025-10-03
im Mai 2025 => 2025-05-01..2025-05-31
letztes Jahr im März => 2025-03-01..2025-03-31
gestern, heute Morgen und letzte Woche => 04-14 04-15 04-06..04-12
pada 17 Agustus 2025 => 2025-08-17
kemarin, besok, minggu lalu => 04-14 04-16 04-06..04-12
12 марта 2025 г. => 2025-03-12
12-го марта и 5 янв. => 03-12 01-05
в мае 2024 года => 2024-05-01..2024-05-31
Март 2025 => 2025-03-01..2025-03-31
12.03.2025г. => 2025-03-12
Вчера и на прошлой неделе => 04-14 04-06..04-12
我2025年3月12日到的 => 2025-03-12
2025 年 03 月 12 日 => 2025-03-12
二〇二五年十二月二十五日 => 2025-12-25
三月十二日和3月14号 => 03-12 03-14
去年3月12日 => 2025-03-12
我在2025-03-12说过 => 2025-03-12
昨天和上個月 => 04-14 03-01..03-31
２０２５年３月１２日に => 2025-03-12
２０２５／３／１２に => 2025-03-12
一昨日と先週と明日 => 04-13 04-06..04-12 04-16
१२ मार्च २०२५ को => 2025-03-12
5 फरवरी और 6 फ़रवरी => 02-05 02-06
आज और पिछले महीने => 04-15 03-01..03-31
১২ই মার্চ, ২০২৫ => 2025-03-12
২০২৫ সালের ১২ মার্চ => 2025-03-12
গতকাল এবং গত সপ্তাহে => 04-14 04-06..04-12
١٢ مارس ٢٠٢٥ => 2025-03-12
12 آذار/مارس 2025م => 2025-03-12
12 من ابريل عام 2024 => 2024-04-12
3 تشرين الثاني و5 كانون الأول => 2025-11-03 2025-12-05
سافرت بمارس => 03-01..03-31
وأمس وغداً => 04-14 04-16
١٢/٠٣/٢٠٢٥ => 2025-03-12
۱۲ مارچ ۲۰۲۵ء => 2025-03-12
آج اور پچھلے ہفتے => 04-15 04-06..04-12
"""

TWINS = {
    "What did I say on 12 March?": [
        "Что я говорил 12 марта?", "3月12日我说了什么", "3月12日に何と言った？", "¿Qué dije el 12 de marzo?",
        "Qu'ai-je dit le 12 mars ?", "O que eu disse em 12 de março?", "Was habe ich am 12. März gesagt?",
        "Apa yang saya katakan pada 12 Maret?", "मैंने 12 मार्च को क्या कहा?", "১২ মার্চ আমি কী বলেছিলাম?",
        "ماذا قلت في 12 مارس؟", "میں نے 12 مارچ کو کیا کہا؟",
    ],
    "What happened in May?": [
        "Что было в мае?", "5月发生了什么", "五月份发生了什么", "¿Qué pasó en mayo?", "Que s'est-il passé en mai ?",
        "O que houve em maio?", "Was war im Mai?", "Apa yang terjadi bulan Mei?", "मई में क्या हुआ?",
        "মে মাসে কী হয়েছিল?", "ماذا حدث في مايو؟", "مئی میں کیا ہوا؟",
    ],
    "What happened in April?": ["Was war im April?", "Apa yang terjadi pada bulan April?", "এপ্রিলে কী হয়েছিল?"],
    "What happened on 12 March 2025?": ["Was war am 12.03.2025?", "2025/3/12に何があった？"],
    "What did I say yesterday?": ["Qu'est-ce que j'ai dit hier ?", "¿Qué dije ayer?", "ماذا قلت أمس؟"],
}  # fmt: skip

LOOK_ALIKES = """
3 Mars bars, 2 mayo sachets, 5 Mai Tais
Mars 2020 landed
4. Mars
5 m mars
Rio de Janeiro 2016
Julio, Marta, Mei and Avril came
Chris Hoy
Ayer was a philosopher of language
we had 12 out 2025 sets
step 3 set 2048 bytes
hi im April
a cinco de mayo party
hoy = date.now()
config.heute.json
v1.12 mars
Ich bin hier
Guten Morgen
por la mañana
hoy en día
Confío en Julio
Марта пришла
31 février 2025
कल बारिश
आज कल
مارس الرياضة
في اليوم التالي
如今天气很好
说明天气不好
看一下周报
3个月和13月
2月30日
"""


@pytest.mark.parametrize(("text", "expected"), table(STATEMENTS))
def test_statements(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(("english", "text"), [(english, text) for english in TWINS for text in TWINS[english]])
def test_a_question_means_the_days_of_its_english_twin(english, text):
    assert days(text, question=True) == days(english, question=True) != ""


@pytest.mark.parametrize("text", LOOK_ALIKES.strip().splitlines())
def test_look_alikes_are_not_dates(text):
    assert days(text) == ""


def test_a_numbered_list_is_not_german():
    assert days("1. April 2025: launch") == "2025-04-01..2025-04-30"


@pytest.mark.parametrize(
    "locale", ["zh", "zh_Hant", "ja", "hi", "bn", "ur", "ar", "ar_SY", "ar_DZ", "ru", "es", "fr", "pt", "de", "id"]
)
def test_every_month_is_read_as_babel_writes_it(locale):
    lead = "am " if locale == "de" else ""
    for month in range(1, 13):
        day = datetime(2024, month, 23)
        assert days(lead + format_date(day, "long", locale)) == str(day.date())
        assert days(format_skeleton("yMMMM", day, locale=locale)).startswith(f"2024-{month:02}-01..")


def test_the_span_survives_marks_that_are_folded_away():
    text = unicodedata.normalize("NFD", "Ş été \u200f 🙂 le 3 février 2025, voilà")
    (mention,) = find_dates(text, SAID, zone=UTC)
    assert (unicodedata.normalize("NFC", mention.text), mention.language) == ("3 février 2025", "fr")


@pytest.mark.parametrize("piece", ["1", "١.", "十", "3月", "de ", "1 de marzo ", "\u0301", "اليوم ال", " "])
def test_huge_repetitive_text_is_survived(piece):
    assert days("Ayer, вчера, 昨天. " + piece * (30_000 // len(piece))).startswith("04-14 04-14 04-14")


def test_no_heavy_library_is_imported():
    program = (
        "import sys, datetime as d; from erstwhile.language.dates import find_dates;"
        "assert find_dates('12 марта', d.datetime(2026, 4, 15), zone=d.UTC);"
        "assert not {'dateparser', 'babel', 'regex'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


PIECES = (
    "0 12 31 2025 ١٢ ² 十 二〇二五 年 月 日 去年 de marzo März April . / марта в مارس ب মার্চ ে ayer \u0301 \u200f \ud800"
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES.split(" ")) | st.just(" ") | st.text(max_size=2), max_size=12).map("".join),
    st.datetimes(timezones=st.just(UTC)),
    st.sampled_from([UTC, ZoneInfo("Pacific/Apia")]),
    st.booleans(),
)
def test_any_text_gives_well_formed_results(text, said, zone, question):
    reached = 0
    for mention in find_dates(text, said, zone=zone, question=question):
        assert reached <= mention.span[0] < mention.span[1]
        assert text[slice(*mention.span)] == mention.text
        assert mention.start < mention.end
        reached = mention.span[1]
