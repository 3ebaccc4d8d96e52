"""Names and identifiers in plain text, and the keys that connect the passages that share one.

There is no table of entities. A passage is marked with how each name appears in it, and carries the marks to look
for elsewhere. So a full name reaches its own first name standing alone, but not somebody else's full name; and a
word that may only be capitalised because it opens a sentence reaches just the places where it is surely a name.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from erstwhile.language.lexicon import NEVER_NAMES
from erstwhile.language.terms import TOKEN, key, word

_OPENERS = frozenset('.!?？:\n"“(')
_TITLES = frozenset(("Mr", "Mrs", "Ms", "Dr", "St", "Prof"))
_NOT_A_FIRST_NAME = re.compile(r"...(?:ed|ing|ly)$").search
_CAPITAL, _HANDLE = 1, 2


class Entity(NamedTuple):
    """One mention. `certain` is false for a lone capitalised word at the start of a sentence."""

    text: str
    certain: bool
    leads: tuple[int, ...]
    """Marks to look for in other passages."""
    marks: tuple[int, ...]


def any_form(name: str) -> int:
    """The mark of a lower-case word wherever it is capitalised, or of a whole name of several words."""
    return key("@" + name)


def as_name(name: str) -> int:
    """The mark of a word wherever it is surely a name or part of one."""
    return key("@@" + name)


def _alone(name: str) -> int:
    return key("@1" + name)


def find_entities(text: str) -> list[Entity]:
    """The people, places, systems and identifiers that `text` mentions, in order."""
    return entities_among(TOKEN.findall(text))


def entities_among(tokens: Sequence[str]) -> list[Entity]:
    """`find_entities` for text that is already in tokens."""
    found = []
    resume = 0
    for start, shape in enumerate(map(_shape, tokens)):
        if shape == _HANDLE:
            found.append(Entity(_shown(tokens[start]), True, word(tokens[start]).verbatim[:1], ()))
        elif shape == _CAPITAL and start >= resume:
            opens = not start or (tokens[start - 1] in _OPENERS and tokens[max(start - 2, 0)] not in _TITLES)
            resume = start + 1
            if opens and _NOT_A_FIRST_NAME(tokens[start]):
                found.append(_name((tokens[start],), True))
                continue
            while resume < len(tokens) and _shape(tokens[resume]) == _CAPITAL and _joins(tokens[resume - 1]):
                resume += 1
            found.append(_name(tuple(tokens[start:resume]), opens))
    return found


@lru_cache(maxsize=60_000)
def _shape(token: str) -> int:
    analysed = word(token)
    if len(analysed.plain) < 2 or not analysed.stems or analysed.plain in NEVER_NAMES:
        return 0
    if analysed.is_code:
        return _HANDLE if any(map(str.isalpha, token)) or token.count(".") > 1 or len(token) > 5 else 0
    if analysed.verbatim:
        return _HANDLE if token[0].isalpha() and NEVER_NAMES.isdisjoint(analysed.plain.split("-")) else 0
    return _CAPITAL if token[0].isupper() else 0


def _shown(token: str) -> str:
    return token.removesuffix("'s").removesuffix("’s")


def _joins(token: str) -> bool:
    return _shown(token) == token


@lru_cache(maxsize=20_000)
def _name(run: tuple[str, ...], opens: bool) -> Entity:
    text = " ".join(map(_shown, run))
    parts = [word(token).plain for token in run]
    marks = [any_form(part) for part in parts]
    marks += map(as_name, parts[1:] if opens else parts)
    if len(parts) == 1:
        lead = as_name(parts[0]) if opens else any_form(parts[0])
        return Entity(text, not opens, (lead,), (*marks, _alone(parts[0])))
    pairs = [any_form(f"{first} {second}") for first, second in pairwise(parts)]
    return Entity(text, True, (*pairs, *map(_alone, parts)), (*marks, *pairs, as_name(parts[0])))
