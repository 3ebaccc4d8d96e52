"""The test by which `forget(search=)` selects: every word, in any form under which a search finds it."""

import re
from collections.abc import Callable

from erstwhile.errors import InputError
from erstwhile.language.terms import TOKEN, fold, terms, word, words

_SPACED = re.compile(r"[0-9a-z_\u00c0-\u0dff]")
"""A character of a script that puts spaces between its words."""
_ARTICLES = ("a", "an", "the")


def holding(search: str) -> Callable[[str], bool]:
    """A test for text that has every word of `search`. Nothing is deleted for merely resembling it in meaning."""
    if not terms(search):
        raise InputError("search", f"{search!r:.80} has no word that picks anything out, so nothing was forgotten")
    pieces = [piece for part in search.split() if (piece := part.strip("\"'.,;:!?()"))]
    # "Vitamin A" has no article, and other small words may be names: "Will Smith".
    kept = [piece for place, piece in enumerate(pieces) if (piece if place else piece.lower()) not in _ARTICLES]
    wanted = [(_whole(fold(piece)), _terms_of(piece)) for piece in kept]

    def holds(text: str) -> bool:
        folded = fold(text)
        missing = [own for pattern, own in wanted if not pattern.search(folded)]
        if not missing or not all(missing):
            return not missing
        held = {term for token in set(TOKEN.findall(text)) for term in word(token).stems + word(token).verbatim}
        return all(own <= held for own in missing)

    return holds


def _whole(piece: str) -> re.Pattern[str]:
    before = f"(?<!{_SPACED.pattern})" if _SPACED.match(piece[0]) else ""
    after = f"(?!{_SPACED.pattern})" if _SPACED.match(piece[-1]) else ""
    return re.compile(before + r"[-_\s]".join(map(re.escape, re.split("[-_]", piece))) + after)


def _terms_of(piece: str) -> set[int]:
    """The stems of a word, or the exact spelling of an identifier. A sign such as % or $ is only matched as written."""
    if not (piece[0].isalnum() and piece[-1].isalnum()):
        return set()
    return {term for found in words(piece) for term in found.verbatim[:1] or found.stems}
