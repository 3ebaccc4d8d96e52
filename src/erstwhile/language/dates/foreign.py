"""Dates in the most used languages after English. Where a word may be something else, nothing is read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from erstwhile.language.dates.foreign_words import FOLD, vocabulary
from erstwhile.language.dates.periods import Period, calendar_day, containing, months
from erstwhile.language.dates.tense import PAST, UNMARKED, choose
from erstwhile.language.dates.tokens import YEARLY
from erstwhile.language.dates.words import FUNCTION_WORDS, MONTHS, words

_LATIN, _HAN = ("de", "es", "fr", "id", "pt"), ("zh", "zh-Hant", "ja")
_SCRIPTS = {"Ѐ-ӿ": ("ru",), "\u0600-\u06ff": ("ar", "ur"), "ऀ-ॿ": ("hi",), "\u0980-\u09ff": ("bn",), "一-鿿": _HAN}
_BEYOND_ASCII = re.compile(r"[^\0-\xbf]")
_LETTER = r"\w\u0900-\u0963\u0981-\u09e3"  # \w lacks the vowel signs of Devanagari and Bengali
_YEAR = r"(?:1[5-9]|2[01])\d\d"
# The grammar that the tables leave out, as patterns: words for "in" and "of", ordinals and cases.
_WITHIN = {"es": "de", "pt": "de", "ru": "в", "ar": "في|ب", "ur": "میں"}
_OF = {"es": "del?", "pt": "d[eo]", "ar": "من"}
_ORDINALS = {"de": r"\.", "es": r"\.?[o°]|ro", "pt": r"\.?[o°]", "ru": "-?го|-?е", "bn": "রা|ঠা"}
_ENDINGS = {"bn": "ের|ে|র|তে|কে|কের"}
# Set phrases, and in unspaced script words whose end starts a date. Matching them first hides the date inside.
_IDIOMS = (
    "cinco de mayo|mars bars?|hoy en dia|hoje em dia|आज कल|اج کل|(?:في|ذلك|نفس|طوال) اليوم|اليوم ال\\w+|"
    "[如至当當]今|[说說证證表聪聰文透声发發]明|[马馬晚早以线网加]上|[一以线]下(?!下)|上上.|下下.|"
    "[日成基版样脚文根]本|[过過失]去|[本未将出以原后近再]来"
)
_ENGLISH = FUNCTION_WORDS - words("a an as in on was will so no do or but he has for") | words("of hi hey said won")
# Words that count only near one of these: "hier" is German for "here", and "April" is read by the English rules.
_COMPANY = {"hier": words("je j qu que quoi il ils elle nous vous le la les et est ai avons depuis soir matin")}
_NOT_ENGLISH = words("am im vom zum bis ab seit der den dem bulan")
_COMPANY |= {name: _NOT_ENGLISH for name in MONTHS if len(name) > 4}


class Reading(NamedTuple):
    span: tuple[int, int]
    period: Period
    language: str


def has_foreign_letters(text: str) -> bool:
    """Whether there are letters, digits or accents beyond ASCII. Dashes, quotes and emoji do not count."""
    return any(char.isalnum() or unicodedata.combining(char) for char in _BEYOND_ASCII.findall(text))


def languages_in(text: str, ascii_words: list[bytes], foreign_letters: bool) -> list[str]:
    """The languages in which the text may hold a date. For English text that is nearly always none."""
    found: list[str] = []
    if foreign_letters:
        found = [name for script, names in _SCRIPTS.items() if re.search(f"[{script}]", text) for name in names]
        ascii_words = re.findall(b"[a-z]+", text.translate(FOLD).encode("ascii", "replace"))
    if signs := _all_signs().intersection(ascii_words):
        if _NOT_ENGLISH.isdisjoint(map(bytes.decode, ascii_words)):
            signs = frozenset(sign for sign in signs if _COMPANY.get(sign.decode()) is not _NOT_ENGLISH)
        found += [language for language in _LATIN if not signs.isdisjoint(_signs(language))]
    return found


def with_plain_numbers(text: str) -> str:
    """The text, at the same offsets, with numbers as the English rules need them: in ASCII, apart from other script."""
    text = re.sub(r"\d(?:[\d./／．－-]*\d)?", lambda number: number[0].translate(FOLD), text)
    return re.sub(r"(?<=\d)[^\W\0-\u03ff]|[^\W\0-\u03ff](?=\d)", " ", text)


def read(text: str, languages: list[str], today: date, question: bool) -> Iterator[Reading]:
    """Each language's dates in the text. Those of different languages may overlap."""
    folded = text.translate(FOLD)
    places = range(len(text) + 1) if len(folded) == len(text) else _kept(text)
    for language in languages:
        for found in _pattern(language).finditer(folded):
            if found["idiom"]:
                continue
            at = places[found.start("step" if found["step"] else "month")]
            if language not in _HAN and not _is_date(found, language, text[at : at + 2].istitle()):
                continue
            try:
                periods = _periods(found, language, today)
            except (ValueError, OverflowError):  # said at the very edge of the calendar
                continue
            if periods := [period for period in periods if period.start.year >= 1000 and period.end.year <= 9000]:
                period = choose(periods, today, PAST if question else UNMARKED, YEARLY, strict=question)
                yield Reading((places[found.start()], places[found.end()]), period, language)


def _kept(text: str) -> list[int]:
    return [*(at for at, char in enumerate(text) if FOLD[ord(char)]), len(text)]


@cache
def _signs(language: str) -> frozenset[bytes]:
    """Every date in the language holds one of these words."""
    known = vocabulary(language)
    return frozenset(max(re.split(r"\W", name), key=len).encode() for name in (*known.months, *known.steps))


@cache
def _all_signs() -> frozenset[bytes]:
    return frozenset().union(*map(_signs, _LATIN))


def _any(names: Iterable[str], more: str | None = None) -> str:
    choices = [*map(re.escape, sorted(names, key=lambda name: (-len(name), name))), *([more] if more else [])]
    return f"(?:{'|'.join(choices) or '(?!)'})"


@cache
def _pattern(language: str) -> re.Pattern[str]:
    """Matches an `idiom`, a `step` or a `month`, whose year is `early` or `year` and whose "in" `before` or `after`."""
    known = vocabulary(language)
    year = _any([phrase for phrase, (unit, _) in known.steps.items() if unit == "year"], _YEAR)
    others = rf"(?P<step>{_any(known.steps)})"
    if language in _HAN:
        number = r"(?:\d\d?|[一二三四五六七八九十]{1,3})"
        return re.compile(
            rf"(?:(?P<early>{year}|[一二][〇零一二三四五六七八九]{{3}}) ?年?[的の]? ?"
            r"|(?<![\d.一二三四五六七八九十每第同周]))"
            rf"(?P<month>{number}) ?月份?(?: ?(?P<day>{number}) ?[日号號])?|{others}|(?P<idiom>{_IDIOMS})(?P<year>)"
        )
    within, of = _any(known.within, _WITHIN.get(language)), _any((), _OF.get(language))
    ordinal = _any(known.fillers, _ORDINALS.get(language))
    ending, name = _any((), _ENDINGS.get(language)), _any(known.months)
    year_word = rf"{_any(word for word in known.years if len(word) > 2 or not word.isascii())}{ending}?"
    after = rf"(?P<after>{ending}| {within}{ending}?)?" if language in ("hi", "bn", "ur") else "(?P<after>)"
    return re.compile(
        rf"(?<![{_LETTER}$#@/\\`])(?<!\w[-.:])(?<!\d,){'[وفبل]??' if language == 'ar' else ''}"
        rf"(?:(?P<idiom>{_IDIOMS})|(?:(?P<early>{year})(?: {year_word})? (?<!\d ))?"
        rf"(?:(?P<day>\d\d?)(?P<ordinal>{ordinal})? ?(?P<of>{of} )?|(?P<before>{within} ?))?"
        rf"(?P<month>{name})(?: ?/ ?{name})?{after}"
        rf"(?:\.?[,،]? (?:{of} |d)?(?:{year_word} )?(?P<year>{year})(?: ?(?:{year_word}|[مء]))?)?"
        rf"|{others}{ending}?)(?![{_LETTER}(`]|[-./:]\w| ?=)"
    )


def _is_date(found: re.Match[str], language: str, capital: bool) -> bool:
    name, start = found["step"] or found["month"], found.start()
    before = found.string[max(0, start - 40) : start]
    if language in _LATIN:
        near = set(re.findall("[a-z]+", found.string[max(0, start - 40) : found.end() + 40])[start > 40 :])
        if near & _ENGLISH or not near & _COMPANY.get(name, near):
            return False
    if found["step"]:  # a capital inside a sentence makes "Hoy" a name
        return not (capital and " " not in name and before.rstrip(" ")[-1:].isalpha())
    dated, linked = found["year"] or found["early"], found["ordinal"] or found["of"]
    if name in vocabulary(language).short:
        return bool(found["day"] and (dated or linked) if name.isascii() else found["day"] or dated)
    if found["day"] and (dated or linked or language == "ru"):
        return True
    if capital and language not in ("de", "id"):  # Julio, Mars, Марта; these two languages capitalise their months
        return bool(dated and language == "ru")
    return language not in ("de", "es", "pt") if found["day"] else bool(dated or found["before"] or found["after"])


def _periods(found: re.Match[str], language: str, today: date) -> list[Period]:
    known = vocabulary(language)
    if found["step"]:
        return [containing(today, *known.steps[found["step"]])]
    day = _number(found["day"]) if found["day"] else None
    reach = 4 if day == 29 else 1  # of February
    years: Iterable[int] = range(today.year - reach, today.year + reach + 1)
    if year := found["year"] or found["early"]:
        years = [today.year + known.steps[year][1] if year in known.steps else _number(year)]
    month = _number(found["month"]) if language in _HAN else known.months[found["month"]]
    if day is not None:
        return [period for year in years for period in calendar_day(year, month, day)]
    return [months(year, month) for year in years if 1 <= month <= 12]


def _number(text: str) -> int:
    """25, 二五 or 二十五."""
    tens, ten, units = text.partition("十")
    if ten:
        return _number(tens or "1") * 10 + _number(units or "0")
    return int("".join(str(int(unicodedata.numeric(char))) for char in text))
