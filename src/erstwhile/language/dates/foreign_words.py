"""The date vocabulary of languages other than English, from dateparser's tables, which extend CLDR's."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple

from erstwhile.language.dates.words import MONTHS, words

_MONTH_KEYS = [max((name for name in MONTHS if MONTHS[name] == month), key=len) for month in range(1, 13)]
_STEP = re.compile(r"(in )?(\d) (day|week|month|year)( ago)?")
# Entries that as often mean something else: "morning", "the following month", "after", or an English word.
_UNSURE = words("mañana morgen परसों 前天 后天 後天 翌週 翌月 翌年 berikutnya السابق après बाद वर्षों in m ago set out")
_UNSURE |= {name for name in MONTHS if len(name) <= 4}


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        plain = "".join(c for c in unicodedata.normalize("NFKD", char.lower()) if not unicodedata.combining(c))
        if char.isdigit():
            plain = str(int(char)) if char.isdecimal() else char
        self[code] = "" if unicodedata.category(char) == "Cf" else plain if len(plain) < 2 else char
        return self[code]


FOLD = _Folding({ord("’"): "'"})
"""For `str.translate`: lower case, ASCII digits, no accents or direction marks. No character becomes two."""


class Vocabulary(NamedTuple):
    """One language's words, folded."""

    months: dict[str, int]
    short: set[str]
    """The abbreviations among `months`."""
    steps: dict[str, tuple[str, int]]
    """For "last week" and the like: the unit, and how many of them from now."""
    within: set[str]
    """The words for "in" and "month"."""
    fillers: set[str]
    """Words that carry no value. Among them are the endings of a day's number, as in "1er"."""
    years: set[str]


@cache
def vocabulary(language: str) -> Vocabulary:
    table = _table(language)
    months: dict[str, int] = {}
    short: set[str] = set()
    for month, key in enumerate(_MONTH_KEYS, 1):
        names = table[key] + [name for region in table["locale_specific"].values() for name in region.get(key, ())]
        if language == "ru":  # the tables lack the case that follows "в", which is the genitive with another vowel
            names += [name[:-1] + "е" for name in names if name[-1] in "ая" and name.islower()]
        folded = _folded(names)
        months |= dict.fromkeys(folded, month)
        short |= {name for name in folded if any(_abbreviates(name, full) for full in folded)}
        short |= _folded([name for name in names if name.istitle() and len(name) <= 4])
    within, fillers, years = table.get("in", []) + table["month"], table.get("skip", []), table["year"]
    return Vocabulary(months, short, _steps(table), *(_folded(names) for names in (within, fillers, years)))


def _abbreviates(name: str, full: str) -> bool:
    """A longer name that only gains a letter is another form of it, as "марта" is of "март"."""
    return full.startswith(name) and len(full) - len(name) > (len(name) > 3)


def _steps(table: dict[str, Any]) -> dict[str, tuple[str, int]]:
    meanings: dict[str, set[tuple[str, int]]] = {}
    for key, phrases in table["relative-type"].items():
        if not (step := _STEP.fullmatch(key)) or not (step[1] or step[4]):
            continue
        if table["name"] in ("hi", "ur") and step[3] != "day":  # the tables have few of the forms in daily use
            adjectives = {re.sub("ा$", "े", phrase.split()[0]) for phrase in phrases}
            units = {*table[step[3]], *(phrase.split()[-1] for phrase in phrases)}
            phrases = phrases + [f"{adjective} {unit}" for adjective in adjectives for unit in units]
        for phrase in _folded(phrases):
            meanings.setdefault(phrase, set()).add((step[3], int(step[2]) * (1 if step[1] else -1)))
    return {phrase: found.pop() for phrase, found in meanings.items() if len(found) == 1}


def _folded(names: list[str]) -> set[str]:
    sure = (name for name in names if _UNSURE.isdisjoint(name.lower().split()) and any(map(str.isalpha, name)))
    return {name.translate(FOLD) for name in sure}


def _table(language: str) -> dict[str, Any]:
    """A table is a module of one literal. It is loaded by its path because importing dateparser is slow."""
    package = find_spec("dateparser")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'dateparser'", name="dateparser")
    path = Path(package.origin).parent / "data" / "date_translation_data" / f"{language}.py"
    spec = spec_from_file_location(language, path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return dict(module.info)
