"""Two dates joined into one range."""

from collections.abc import Callable
from datetime import date

from erstwhile.language.dates.periods import Period
from erstwhile.language.dates.tokens import ONCE, Expression, Utterance
from erstwhile.language.dates.words import FUNCTION_WORDS, MONTHS, RANGE_LINKS, words

# "Moved from Monday to Friday" names two days and nothing between them.
RESCHEDULING = words(
    "move moved moves moving push pushed pushing postpone postponed reschedule rescheduled changed change switched "
    "shifted bumped slipped delayed forward"
)


def extend(
    said: Utterance, at: int, left: Expression, read: Callable[[Utterance, int], Expression | None]
) -> Expression:
    """The range that `left`, which starts at `at`, opens; or `left` itself if it opens none."""
    link = said.words[left.stop]
    opener = at - 1 - (said.words[at - 1] == "the")
    paired = link in ("and", "&") and said.words[opener] != "between"
    if link not in RANGE_LINKS and link not in ("and", "&"):
        return left
    if (
        link == "to"
        and said.words[opener] == "from"
        and RESCHEDULING.intersection(said.words[max(0, opener - 4) : opener])
    ):
        return left
    if said.words[left.stop + 1] == "now" and not paired:
        right = Expression(
            left.stop + 2, lambda _: [Period(said.today, date.fromordinal(said.today.toordinal() + 1), "day")]
        )
    elif found := read(said, left.stop + 1):
        right = found
    else:
        return left
    if not _fit(said, left, right) or (paired and left.kind not in ("number", "ordinal")):
        return left

    def near(day: date) -> list[Period]:
        return _joined(left, right, day)

    periods = near(said.today)
    if not periods or (paired and periods[0].days > 2):
        return left
    kind = left.kind if left.kind == right.kind and left.kind in ("weekday", "year", "digits", "ordinal") else "range"
    cycle = max(left.cycle, right.cycle)
    return Expression(right.stop, near, cycle, kind, left.vague or right.vague, left.order or right.order)


def _fit(said: Utterance, left: Expression, right: Expression) -> bool:
    """Whether the ends are alike enough to be one range."""
    following = said.words[right.stop]
    if right.kind == "number" or (right.kind == "ordinal" and following.isalpha() and following not in FUNCTION_WORDS):
        return False
    if left.kind == "number":  # "26 to 28 June", but not "raised to 5 until Friday"
        first = said.skip(left.stop + 1, "the")
        day = said.number(first) or (said.ordinal(first) or (0,))[0]
        named = said.words[said.skip(first + 1, "of")] in MONTHS or right.kind == "ordinal"
        linked = said.words[left.stop] not in ("until", "till", "til") or said.words[left.stop - 2] == "from"
        return named and linked and day > int(said.words[left.stop - 1])
    return (left.kind == "year") == (right.kind == "year") or right.cycle == ONCE


def _joined(left: Expression, right: Expression, day: date) -> list[Period]:
    pairs = []
    if right.cycle > left.cycle and not (right.cycle == ONCE and left.kind == "weekday" and _holds(right, day)):
        for last in right.near(day):
            pairs += [(first, last) for first in left.near(last.start) if first.start < last.start][-1:]
    else:
        for first in left.near(day):
            ends = [last for last in right.near(first.start) if last.end >= first.end and last != first]
            pairs += [(first, last) for last in ends[:1]]
    return [
        Period(first.start, last.end, first.grain if first.grain == last.grain == "year" else "days")
        for first, last in pairs
    ]


def _holds(expression: Expression, day: date) -> bool:
    return any(period.start < day < period.last for period in expression.near(day))
