"""Counts of the kinds of word in a passage: what sort of statement it makes, and what kinds of value it holds."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from erstwhile.language.lexicon import CUES
from erstwhile.language.terms import QUESTION_MARKS, word

_SHAPES: dict[str, Callable[[str], object]] = {
    "number": re.compile(r"\d[\d.:]*[a-z]{0,3}$").match,
    "clock": re.compile(r"(?:\d\d?:\d\d.*|\d\d?[ap]m|[ap]\.m|pm|noon|midnight|oclock)$").match,
    "percent": re.compile(r"%$|percent").match,
    "address": re.compile(r"\S+@\S+\.|\w+://|[\w-]+\.[\w-]+\.\w|\d{3}-\d{3,4}|\d{7,}$").match,
    "question": QUESTION_MARKS.__contains__,
    "exclamation": "!".__eq__,
    "money": {"$", "€", "£", "₹"}.__contains__,
    "past": re.compile(r"[a-z]{3,}ed$").match,
}
TRAITS = (*dict.fromkeys([*CUES, *_SHAPES]), "code", "words", "names", "asks")
"""`asks` is 1 where the passage ends with a question mark; every other trait is a count, up to 255."""
NEWS = ("change", "start", "stop", "revert", "correct")
"""The traits of a statement which says that something changed."""

_UNIT = {name: 1 << 8 * lane for lane, name in enumerate(TRAITS)}
_PHRASES: dict[tuple[str, ...], int] = {}
for _name, _entries in CUES.items():
    for _entry in _entries:
        if " " in _entry:
            _PHRASES[tuple(_entry.split())] = _PHRASES.get(tuple(_entry.split()), 0) + _UNIT[_name]
_MOST_TOKENS = 127  # a token and the phrase that it ends each add at most one to a count


def count_traits(tokens: Sequence[str], names: int) -> bytes:
    """One byte for each of `TRAITS`. All the counts are added at once, as the bytes of one long integer."""
    counted = [_counted(token) for token in tokens[:_MOST_TOKENS]]
    total = sum([units for units, _ in counted])
    total += sum(filter(None, map(_PHRASES.get, pairwise([bare for _, bare in counted]))))
    total += min(names, 255) * _UNIT["names"] + bool(tokens and tokens[-1] in QUESTION_MARKS) * _UNIT["asks"]
    return total.to_bytes(len(TRAITS), "little")


@lru_cache(maxsize=60_000)
def _counted(token: str) -> tuple[int, str]:
    analysed = word(token)
    kinds = {name for name, entries in CUES.items() if analysed.bare in entries}
    kinds |= {name for name, fits in _SHAPES.items() if fits(analysed.bare)}
    kinds |= {name for name, holds in (("code", analysed.is_code), ("words", token[0].isalnum())) if holds}
    return sum(_UNIT[name] for name in kinds), analysed.bare
