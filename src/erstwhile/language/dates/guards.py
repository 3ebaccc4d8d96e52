"""Checks that tell a date from its look-alikes: verbs, names, versions, ratios, ranks, amounts and habits."""

from collections.abc import Callable

from erstwhile.language.dates.ranges import RESCHEDULING
from erstwhile.language.dates.tense import FUTURE, PAST, is_habit, tense
from erstwhile.language.dates.tokens import ONCE, WEEKLY, Expression, Utterance
from erstwhile.language.dates.words import DASHES, FUNCTION_WORDS, RANGE_LINKS, ROLES, WEEKDAYS, words

_FIRM = words("in since until till til during throughout through thru")
_LEADS = ROLES.keys() | words("of due between dated date expires deadline")
_NAMES = words("april may june august jan march mar")
_PERSONAL = words(
    "letter letters call calls message messages email emails mail text texts note gift present card visit heard hear "
    "hearing written made sent told asked named look looking looked advice help reply it this that one borrowed"
)
_VERSIONS = words("version v ver release build firmware upgrade upgraded chrome python node ip tag id ticket ref #")
_RANKED = words(
    "floor time place grade street st avenue ave birthday anniversary century edition round attempt try row hole "
    "percentile day week month year one item line page chapter season episode inning minute hour amendment step"
)
_MEASURED = words("of cup cups tsp tbsp teaspoon tablespoon inch inches mile miles lb oz stars done full scale")


def stands_alone(said: Utterance, at: int, found: Expression) -> bool:
    """Whether the expression that starts at `at` is a date in this text."""
    if found.cycle != ONCE and found.kind != "this":
        before = said.words[at - 1]
        if before in ("every", "each", "any") or (before == "other" and said.words[at - 2] == "every"):
            return False
    check = _CHECKS.get(found.kind)
    return check is None or check(said, at, found)


def _lead(said: Utterance, at: int) -> str:
    """The word before, looking past "the" and a colon."""
    return said.words[at - 2] if said.words[at - 1] in ("the", ":") else said.words[at - 1]


def _ends_phrase(said: Utterance, stop: int) -> bool:
    word = said.words[stop]
    return not word.isalpha() or word in FUNCTION_WORDS or (word.endswith("ed") and len(word) > 4)


def _month(said: Utterance, at: int, found: Expression) -> bool:
    word, before, following = said.words[at], said.words[at - 1], said.words[at + 1]
    if word not in _NAMES and (len(word) > 4 or word == "july"):
        return before != "a" and not is_habit(said, at, found.stop)
    if following == "'s" or (said.is_capital(at + 1) and following not in FUNCTION_WORDS and before != "in"):
        return False
    if said.cased[at] == "may" and (following in ("be", "have", "not", "well") or not _ends_phrase(said, at + 1)):
        return False
    if said.question and said.words[at + 1] in ("", "?") and word == "march" and before not in ("the", "a", "to", "we"):
        return True
    if before in _FIRM or (before, said.words[at - 2]) == ("of", "as"):
        return True
    if not said.is_capital(at):
        return False
    if before in ("for", "to"):
        return said.words[at - 2] in RESCHEDULING or (tense(said, at - 1, at + 1) == FUTURE and before == "for")
    return before in ROLES and before not in ("at", "on") and said.words[at - 2] not in _PERSONAL


def _verb(said: Utterance, at: int, found: Expression) -> bool:
    """ "5 may fail", "we march 10 miles"."""
    return said.words[found.stop] != "have" and _ends_phrase(said, found.stop) and said.words[found.stop] != "not"


def _weekday(said: Utterance, at: int, found: Expression) -> bool:
    word, before, following = said.words[at], said.words[at - 1], said.words[found.stop]
    if not word.endswith("day"):
        ordinary = word in ("sat", "sun", "wed", "mon")
        introduced = before in ROLES or following[:1].isdecimal() or found.stop > at + 1
        if not (
            (introduced and (said.is_capital(at) or before == "on")) if ordinary else introduced or said.is_capital(at)
        ):
            return False
    if before == "a" or following in ("mornings", "afternoons", "evenings", "nights"):
        return False
    if _counts_from_event(said, at, found) or is_habit(said, at, found.stop):
        return False
    if (
        found.stop > at + 2
        and said.words[found.stop - 1] in WEEKDAYS
        and tense(said, at, found.stop) not in (PAST, FUTURE)
    ):
        hours = said.skip(found.stop, ",", ":", "from")
        timed = said.words[hours][:1].isdecimal() and (
            "-" in said.words[hours] or RANGE_LINKS & {*said.words[hours : hours + 3]}
        )
        return not timed and not words("work works open hours runs office") & {*said.words[max(0, at - 4) : at]}
    return True


def _counts_from_event(said: Utterance, at: int, found: Expression) -> bool:
    """ "The Sunday after I moved" and "our first Friday there" are not the latest Sunday or Friday."""
    before, following = said.words[at - 1], said.words[found.stop]
    if before in ("first", "second", "third", "fourth", "last", "final", "full"):
        return True
    following = said.words[said.skip(found.stop, "right", "just")]
    return before == "the" and following in ("after", "before", "following", "of", "when")


def _ordinal(said: Utterance, at: int, found: Expression) -> bool:
    following, lead = said.words[found.stop], _lead(said, at)
    if said.words[at - 1] != "the" and not (lead in ("on", "by", "until", "from") and said.words[at][0].isdecimal()):
        return False
    if lead == "in" or following in _RANKED or following == "of" or is_habit(said, at, found.stop):
        return False
    if (
        following in DASHES
        and said.words[found.stop + 1].isalpha()
        and said.span(at, found.stop)[1] == said.span(found.stop, found.stop + 1)[0]
    ):
        return False  # "the 3rd-largest"
    if said.words[at].isalpha():
        return lead in ("on", "by", "until", "since") and _ends_phrase(said, found.stop) and said.words[at] != "second"
    if following == "to" and lead not in _LEADS:
        return False  # "the 3rd to finish"
    return _ends_phrase(said, found.stop) or (lead == "on" and said.words[at] not in ("1st", "2nd", "3rd"))


def _year(said: Utterance, at: int, found: Expression) -> bool:
    before, following = said.words[at - 1], said.words[found.stop]
    last = found.near(said.today)[0].last.year
    if last > said.today.year + 30 or (following in RANGE_LINKS and said.words[found.stop + 1][:1].isdecimal()):
        return False
    if before in ("in", "since", "during", "throughout", "year", "circa"):
        return _ends_phrase(said, found.stop) or not (following.endswith("s") or len(following) <= 2)
    introduced = before in ("from", "until", "till", "by", "before", "after", "between", "through", "for", "around")
    introduced |= (said.words[at - 2], before) == ("as", "of")
    return introduced and _ends_phrase(said, found.stop) and last >= 1950 and said.words[at] != "2000"


def _digits(said: Utterance, at: int, found: Expression) -> bool:
    """Short numeric dates look like fractions, scores and versions, so they need a preposition or a leading zero."""
    word, lead = said.words[at], _lead(said, at)
    if word == "24/7" or said.words[found.stop] in _MEASURED or lead in _VERSIONS:
        return False
    if "/" in word and any(len(part) == 2 and part[0] == "0" for part in word.split("/")):
        return True
    if word in ("1/2", "1/3", "2/3", "1/4", "3/4"):
        return lead in ("on", "due", "until", "since") and _ends_phrase(said, found.stop)
    if said.question and at == 0 and "/" in word:
        return True  # a search that opens with its date
    if lead == "in":
        return found.cycle == ONCE and "." not in word
    return (lead in _LEADS and lead not in ("at", "over", "of", "around")) or said.words[at - 2 : at] == ["as", "of"]


def _season(said: Utterance, at: int, found: Expression) -> bool:
    lead = _lead(said, at)
    if said.words[found.stop] == "of" or not _ends_phrase(said, found.stop) or is_habit(said, at, found.stop):
        return False
    if said.words[at - 1] != "the" and said.is_capital(at) and lead not in _FIRM:
        return False  # a name, or a framework
    if said.words[at] == "fall" and lead in ("after", "before", "from", "on", "at", "by"):
        return False
    return (lead in ROLES or lead == "all") and not _counts_from_event(said, at, found)


def _weekend(said: Utterance, at: int, found: Expression) -> bool:
    introduced = said.words[at - 1] in ("the", "all") or (
        said.words[at - 1] in ("your", "my") and tense(said, at, at) == PAST
    )
    if said.words[found.stop] in ("i", "we") and _lead(said, at) not in ("over", "at"):
        return False
    return (
        introduced
        and _ends_phrase(said, found.stop)
        and not _counts_from_event(said, at, found)
        and not is_habit(said, at, found.stop)
    )


def _holiday(said: Utterance, at: int, found: Expression) -> bool:
    """ "At Christmas" is a time; "a Christmas jumper" is not."""
    if said.words[at] == "family" and not said.is_capital(at + 1):
        return False
    if said.words[at - 1] in ("a", "an") or is_habit(said, at, found.stop):
        return False
    occasion = said.words[found.stop] in ("morning", "night", "dinner", "lunch", "afternoon", "evening")
    return (
        occasion
        or said.words[at - 1] == "did"
        or _ends_phrase(said, found.stop)
        or said.words[found.stop - 1] in ("day", "eve")
    )


def _ahead(said: Utterance, at: int, found: Expression) -> bool:
    """ "Leaving in two days" is a time; "built it in two days" and "the best in a year" are lengths."""
    recent = said.words[max(0, at - 6) : at]
    if {"first", "haven", "hasn", "times", "once", "twice", "best", "most"}.intersection(recent):
        return False
    return tense(said, at, found.stop) != PAST


_CHECKS: dict[str, Callable[[Utterance, int, Expression], bool]] = {
    "number": lambda *_: False,
    "stamp": lambda said, at, _: _lead(said, at) not in _VERSIONS or "." not in said.words[at],
    "quarter": lambda said, at, _: (
        said.words[at][0] != "h" and (_lead(said, at) in _LEADS and said.words[at + 1] != ":")
    ),
    "the": lambda said, at, found: found.cycle <= WEEKLY or not is_habit(said, at, found.stop),
    "month": _month,
    "verb": _verb,
    "weekday": _weekday,
    "ordinal": _ordinal,
    "year": _year,
    "digits": _digits,
    "season": _season,
    "weekend": _weekend,
    "holiday": _holiday,
    "ahead": _ahead,
}
