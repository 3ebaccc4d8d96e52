"""Terms for the dates that a passage mentions, so that a period is searched like any other word."""

from erstwhile.language.terms import key
from erstwhile.store.protocol import Period
from erstwhile.types import DAY

_BLOCK = 16 * DAY
_LONGEST_IN_DAYS = 10 * DAY
_LONGEST = 100 * DAY
_MOST_BLOCKS = 60


def _terms(prefix: str, unit: int, start: int, end: int) -> list[int]:
    return [key(f"#{prefix}{number}") for number in range(start // unit, (end - 1) // unit + 1)]


def date_marks(start: int, end: int) -> list[int]:
    """The marks for a mention. A span longer than a season says too little to be worth one."""
    if end - start > _LONGEST:
        return []
    days = _terms("d", DAY, start, end) if end - start <= _LONGEST_IN_DAYS else _terms("w", _BLOCK, start, end)
    return days + _terms("b", _BLOCK, start, end)


def period(start: int, end: int) -> Period:
    """A search for what was said between two instants, or mentions a date there. It may catch a little more."""
    if end - start <= _BLOCK:
        return Period(start, end, (*_terms("d", DAY, start, end), *_terms("w", _BLOCK, start, end)))
    if end - start <= _MOST_BLOCKS * _BLOCK:
        return Period(start, end, tuple(_terms("b", _BLOCK, start, end)))
    return Period(start, end)
