"""Tell English, which the reader and the stemmer know, from other languages, by the reader's vocabulary."""

import json
import re
from functools import cache, lru_cache
from pathlib import Path

from erstwhile.language.terms import is_unspaced, word

ENGLISH, OTHER_LATIN, UNSPACED = range(3)
_VOCABULARY = Path(__file__).with_name("reader") / "tokenizer.json"
_ENGLISH = 0.24
"""The share of a text's plain words that must be English. Jargon has few, and other languages hardly any."""
_COMMON_TOKENS = 15_000
"""The vocabulary is in order of frequency."""
_CODE_OR_CONTRACTION = re.compile(r"\w[_/=]\w|^--?\w|\w['’](?:[smtd]|ve|re|ll)$")
_PAST_LATIN = re.compile(r"(?![\u1e00-\u1eff])(?=[^\0-\u036f])[^\W\d]")
_PARTICLE = re.compile(r"[a-z][aeu]|[aeu][a-z]|[dm]i|i[lm]")
"""The shape of most articles and prepositions in other languages, and of few English abbreviations."""
_TERSE = 3
"""Words that are too few to tell a language by."""


@cache
def _vocabulary() -> dict[str, int]:
    return dict(json.loads(_VOCABULARY.read_bytes())["model"]["vocab"])


def is_english_word(plain: str) -> bool:
    """Whether a word in lower case is among the commonest 20,000 or so."""
    return plain.isascii() and plain in _vocabulary()


def is_strange(token: str) -> bool:
    """Whether a word is neither English nor an English word with one ending. A capitalised one may have none."""
    plain, known = token.lower(), _vocabulary()
    cuts = range(1, len(plain)) if token[0].islower() else ()
    return plain not in known and not any(plain[:cut] in known and f"##{plain[cut:]}" in known for cut in cuts)


def is_english(text: str) -> bool:
    """Whether the reader can read a text."""
    return language_of(text) == ENGLISH


def language_of(text: str) -> int:
    """`ENGLISH`, or else a number under 256 for the text's script. Names and identifiers count for neither side."""
    if not text.isascii() and 4 * len(letters := _PAST_LATIN.findall(text[:200])) > len(text[:200]):
        middle = sorted(letters)[len(letters) // 2]
        return UNSPACED if is_unspaced(middle) else min(ord(middle) >> 7, 255)
    tokens = [token.strip(".,;:!?¿¡\"'()") for token in text.split(None, 80)[:80]]
    plain = [t for place, t in enumerate(tokens) if t.isalpha() and (t.islower() or not word(t).stems or not place)]
    if sum(map(_englishness, plain)) >= _ENGLISH * len(plain):
        return ENGLISH
    if any(not token.isascii() for token in tokens if token.isalpha()):
        return OTHER_LATIN
    if len(plain) <= 1 or any(map(_CODE_OR_CONTRACTION.search, tokens)):
        return ENGLISH
    # Of a few words, jargon comes as a bare list, and another language as a sentence or with its articles.
    is_list = not text.rstrip().endswith(("?", ".", "!")) and not any(map(_PARTICLE.fullmatch, plain))
    return ENGLISH if len(tokens) <= _TERSE and is_list else OTHER_LATIN


@lru_cache(maxsize=60_000)
def _englishness(token: str) -> float:
    """How far a word shows English. Short ones are shared by many languages, and rare ones may be borrowed."""
    if not word(token).stems:
        return 1 if token == "I" else (0, 0, 0.4, 1)[min(len(token), 3)]
    if _PARTICLE.fullmatch(token) or (token.islower() and not token.isascii()):
        return -0.3 if token.isascii() else -0.7
    if not is_english_word(token.lower()):
        return 0
    common = _vocabulary()[token.lower()] < _COMMON_TOKENS
    return (0, 0, 0, 0.4, 1)[min(len(token), 4)] if common else 0.6 * (len(token) > 4)
