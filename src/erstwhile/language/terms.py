"""Words to search terms. A term is a 32-bit hash, so no index holds text and no question is ever query syntax."""

import re
import threading
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import Stemmer

from erstwhile.language.lexicon import STOP_WORDS

# Scripts written without spaces between words, and Korean, whose words carry their particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED += "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0002fa1f"
# Accents, and the vowel signs that Hebrew and Arabic mostly leave out.
_OPTIONAL = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
_LETTERS = rf"(?:[^\W{_UNSPACED}]++|[{_OPTIONAL}\u0900-\u0963\u0966-\u0dff]++)++"
_WORD = rf"{_LETTERS}(?:(?:[-./:@'’\\]|::|://){_LETTERS})*+(?:\+\+|#(?!\w))?"
_NUMBERED = r"(?<![&#])#\d{1,9}(?![\w#])"
QUESTION_MARKS = ("?", "？", "؟")
TOKEN = re.compile(rf"{_NUMBERED}|{_WORD}|[{_UNSPACED}]+|[.!?？؟,;:\n\"“($€£₹%]")
"""A number like #42, a word with its inner punctuation, a run of unspaced script, or a mark of a sentence's shape."""

is_unspaced = re.compile(f"[{_UNSPACED}]").match
_OPTIONAL_MARK, _OTHER_DIGIT = re.compile(f"[{_OPTIONAL}]"), re.compile(r"[^\D0-9]")
_PARTS = re.compile(r"[^-./:@\\_+#]+")
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_COMPONENTS = re.compile(r"[^/:@\\]+")
_CLITIC = re.compile(r"['’](?:s|d|ll|ve|re|m)$")
_QUANTITY = re.compile(r"\d{1,4}(?:[.:]\d{1,2})?(?:st|nd|rd|th|am|pm|[kmgt]b?|ms|s|h|mg|kg|km|x)?|(?:[a-z]\.)+[a-z]")
_CODE = re.compile(r"[\d_./:@\\+#]|[a-z][A-Z]")
_HASH = re.compile(r"(?=.*\d)[0-9a-f]{7,64}")
_VERSION = re.compile(r"v(?=\d+\.\d)")
_NUMBERED_PAGE = re.compile(r"/(?:pull|issues|merge_requests)/(\d{1,9})(?:/|$)")
_SHORT_HASH = 7
_local = threading.local()


class Word(NamedTuple):
    """One token, analysed."""

    plain: str
    """Lower case, without accents or a possessive ending."""
    bare: str
    """Lower case without apostrophes, as the lexicon lists words."""
    stems: tuple[int, ...]
    """A term for each part that is not a stop word."""
    verbatim: tuple[int, ...]
    """Terms for the exact spelling of a compound or a code: the whole first, then pieces that can stand for it."""
    is_code: bool
    """An identifier, path, version or hash, as against a hyphenated English word."""


def key(text: str) -> int:
    """The term for any text."""
    return crc32(text.encode(errors="replace"))


def stem(word: str) -> str:
    """The English stem of a lower-case word."""
    if not hasattr(_local, "stemmer"):  # a stemmer must not be shared between threads
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))


def fold(text: str) -> str:
    """`text` in lower case, with compatibility forms, digits and optional marks levelled."""
    if text.isascii():
        return text.lower()
    spread = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), spread))


@lru_cache(maxsize=60_000)
def word(token: str) -> Word:
    """Analyse one match of `TOKEN`."""
    plain = _CLITIC.sub("", fold(token))
    bare = fold(token).replace("'", "").replace("’", "")
    if is_unspaced(token):
        return Word(plain, bare, _characters(plain), (), False)
    if not any(map(str.isalnum, token)) or plain in STOP_WORDS or (bare != plain and bare in STOP_WORDS):
        return Word(plain, bare, (), (), False)
    parts = _PARTS.findall(plain.replace("’", "").replace("'", ""))
    is_code = bool(_CODE.search(token)) and not _QUANTITY.fullmatch(plain)
    if is_code or token[0].isdigit():
        parts += [hump for hump in map(str.lower, _humps(token, plain)) if hump not in parts]
    stems = tuple(key(stem(part)) for part in parts if part not in STOP_WORDS)
    compound = is_code or len(_PARTS.findall(plain)) > 1
    return Word(plain, bare, stems, _verbatim(plain) if compound else (), is_code)


def words(text: str) -> list[Word]:
    """The tokens of `text` that yield a term."""
    return [found for found in map(word, TOKEN.findall(text)) if found.stems or found.verbatim]


def terms(text: str) -> list[int]:
    """Every term of `text`, in order, with repeats."""
    return [term for found in words(text) for term in found.stems + found.verbatim]


def content_spans(text: str) -> list[tuple[int, int]]:
    """Where the words that yield a term lie. Unspaced script is cut every two characters."""
    spans: list[tuple[int, int]] = []
    for found in TOKEN.finditer(text):
        if is_unspaced(found[0]):
            spans += [(start, min(start + 2, found.end())) for start in range(*found.span(), 2)]
        elif (analysed := word(found[0])).stems or analysed.verbatim:
            spans.append(found.span())
    return spans


def matched_spans(text: str, question: str) -> list[tuple[int, int]]:
    """Where `text` has a word of `question`, for highlighting."""
    wanted = set(terms(question))
    return [(start, end) for start, end in content_spans(text) if wanted.intersection(terms(text[start:end]))]


def _humps(token: str, plain: str) -> list[str]:
    """The pieces of `camelCase` or `100GB`. Those of a hash mean nothing."""
    if not token.isascii() or _HASH.fullmatch(plain) or len(token) > 60:
        return []
    return [hump for hump in _HUMPS.findall(token) if len(hump) > 1 or hump.isdigit()]


def _characters(run: str) -> tuple[int, ...]:
    """Overlapping pairs find words without a dictionary. Single ideographs and syllables can be words too."""
    singles = [c for c in run if c >= "\u3400" or len(run) == 1]
    return tuple(map(key, [run[i : i + 2] for i in range(len(run) - 1)] + singles))


def _verbatim(plain: str) -> tuple[int, ...]:
    whole = plain.replace("\\", "/")
    components = _COMPONENTS.findall(whole)
    pieces = [piece for piece in components if len(_PARTS.findall(piece)) > 1 or _HASH.fullmatch(piece)]
    pieces += [piece for piece in whole.split(".") if "_" in piece and "/" not in piece]
    pieces += ["/".join(components[-depth:]) for depth in (2, 3) if "/" in whole]
    pieces += [piece[:_SHORT_HASH] for piece in pieces if _HASH.fullmatch(piece)]
    pieces += [f"#{number}" for number in _NUMBERED_PAGE.findall(whole)]
    spellings = [piece[1:] if _VERSION.match(piece) else piece for piece in (whole, *pieces)]
    return tuple(key("=" + spelling) for spelling in dict.fromkeys(spellings))
