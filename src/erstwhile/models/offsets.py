"""Find where each token lies in its text. The tokenizer reports tokens only, and in normalised form."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_UNKNOWN_WORD = "[UNK]"  # WordPiece gives up on a whole word.
_UNKNOWN_CHARACTERS = "<unk>"  # SentencePiece gives up on single characters.
_DROPPED = ("Mn", "Cc", "Cf", "Co")


def align(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """The start and end of each token in `text`, in order. A token that is only a word boundary is empty."""
    folded, origins = _fold_text(text)
    spans = []
    cursor = 0
    pieces = [_piece(token) for token in tokens]
    for position, (token, piece) in enumerate(zip(tokens, pieces, strict=True)):
        start = _skip_spaces(folded, cursor)
        if token == _UNKNOWN_WORD:
            cursor = _word_end(folded, start)
        elif token == _UNKNOWN_CHARACTERS:
            cursor = _gap_end(folded, start, "".join(pieces[position + 1 : position + 2]))
        elif (found := folded.find(piece, start)) >= 0:
            start, cursor = found, found + len(piece)
        else:
            cursor = start
        spans.append(
            (origins[start], max(origins[cursor], origins[cursor - 1] + 1) if cursor > start else origins[start])
        )
    return spans


@lru_cache(maxsize=1 << 14)
def _fold(character: str) -> str:
    """Fold at least as far as any tokenizer's normaliser does, so that tokens and text meet."""
    if character.isspace():
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(part for part in parts if unicodedata.category(part) not in _DROPPED and part != "\ufffd")


def _fold_text(text: str) -> tuple[str, Sequence[int]]:
    """The folded text, and for each of its characters (and its end) the position that it came from."""
    if text.isascii() and text.isprintable():
        return text.lower(), range(len(text) + 1)
    parts = [_fold(character) for character in text]
    return "".join(parts), [*(position for position, part in enumerate(parts) for _ in part), len(text)]


@lru_cache(maxsize=1 << 14)
def _piece(token: str) -> str:
    return "".join(map(_fold, token.removeprefix("##").lstrip("▁Ġ")))


def _skip_spaces(folded: str, position: int) -> int:
    while position < len(folded) and folded[position] == " ":
        position += 1
    return position


def _stands_alone(character: str) -> bool:
    """Whether BERT makes a word of this one character: punctuation and Han ideographs."""
    if character.isascii():
        return not character.isalnum()
    return unicodedata.category(character)[0] == "P" or unicodedata.name(character, "").startswith("CJK UNIFIED")


def _word_end(folded: str, start: int) -> int:
    end = start
    while end < len(folded) and not _stands_alone(folded[end]):
        end += 1
    return min(max(end, start + 1), len(folded))


def _gap_end(folded: str, start: int, following: str) -> int:
    ends = (folded.find(mark, start + 1) for mark in (" ", following) if mark)
    return min((end for end in ends if end >= 0), default=len(folded))
