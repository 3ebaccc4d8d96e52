"""Read the date at a position. Rules call back here for the dates that theirs are built on."""

from erstwhile.language.dates.periods import weekend_around
from erstwhile.language.dates.ranges import extend
from erstwhile.language.dates.tokens import YEARLY, Expression, Utterance
from erstwhile.language.dates.words import (
    FUNCTION_WORDS,
)

# The key, in the table of rules, of every word that starts with a digit.
DIGITS = "0"
_DEEPEST = 4


def single(said: Utterance, at: int) -> Expression | None:
    """The date, other than a range, that starts here."""
    at = said.skip(at, "the")
    if said.words[at] in ("that", "same") and said.words[at + 1] in ("week", "weekend", "month", "year"):
        at += 1
    word = said.words[at]
    if said.depth >= _DEEPEST:
        return None
    said.depth += 1
    try:
        for rule in said.rules.get(DIGITS if word[:1].isdecimal() else word, ()):
            if found := rule(said, at):
                return found
        return None
    finally:
        said.depth -= 1


def inner(said: Utterance, at: int, shortest: int = 1, longest: int = 366) -> Expression | None:
    """The date that another is built on, if it lasts a fitting number of days."""
    found = single(said, at)
    if not found or found.kind == "number":
        return None
    following = said.words[found.stop]
    if found.kind in ("ordinal", "the") and following.isalpha() and following not in FUNCTION_WORDS:
        return None  # "the day after the first interview"
    if found.kind == "the" and following in ("i", "we", "after", "before"):
        return None  # "the end of the week I moved"
    periods = found.near(said.today)
    return found if periods and shortest <= periods[0].days <= longest else None


def ranged(said: Utterance, at: int) -> Expression | None:
    """The date or range of dates that starts here."""
    left = single(said, at)
    if left and said.words[left.stop] == "weekend" and left.cycle >= YEARLY and not left.kind:
        return left.then(left.stop + 1, weekend_around)  # "the Fourth of July weekend"
    return left and extend(said, at, left, single)
