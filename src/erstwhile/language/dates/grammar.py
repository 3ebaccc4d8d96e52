"""The table that picks the rules to try at a word."""

from functools import cache

from erstwhile.language.dates import absolute, holidays, relative
from erstwhile.language.dates.compound import PARTS, nth_phrase, part_phrase, unit_phrase, weekday_phrase
from erstwhile.language.dates.nesting import DIGITS
from erstwhile.language.dates.steps import counted, stepped
from erstwhile.language.dates.tokens import Rule
from erstwhile.language.dates.words import (
    DAY_PARTS,
    MONTHS,
    NUMBERS,
    ORDINALS,
    SEASONS,
    STEPS,
    WEEKDAYS,
)


@cache
def rules() -> dict[str, list[Rule]]:
    """For each word that can start a date, the rules to try, in order."""
    table: dict[str, list[Rule]] = {DIGITS: [counted, absolute.numeric, nth_phrase, absolute.day_first]}
    for starters, rule in (
        (holidays.FIRST_WORDS, absolute.holiday),
        (
            [*NUMBERS, "a", "an", "few", "couple", "several", "some", "half", "days", "weeks", "months", "years"],
            counted,
        ),
        ([*ORDINALS, "twenty", "thirty", "last", "final"], nth_phrase),
        ([*ORDINALS, "twenty", "thirty"], absolute.day_first),
        (MONTHS, absolute.month_first),
        (SEASONS, absolute.named_season),
        (["q1", "q2", "q3", "q4", "h1", "h2"], absolute.quarter),
        (WEEKDAYS, weekday_phrase),
        (STEPS, stepped),
        (PARTS, part_phrase),
        ([*relative.CYCLES, *DAY_PARTS], unit_phrase),
        (relative.NAMED_DAYS, relative.named_day),
        (["recently", "lately", "other", "while", "awhile"], relative.loose),
        (["in"], relative.ahead),
    ):
        for word in starters:
            table.setdefault(word, []).append(rule)
    return table
