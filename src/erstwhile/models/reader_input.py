"""What the reader is shown, as token ids. Training builds its examples with the same code."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from erstwhile.language.excerpts import Span, word_spans
from erstwhile.models.runtime import readable

HEADS = ("answers", "ends", "causes", "keeps", "withdraws", "rule", "fact", "statement")
"""The outputs for each token. All but the last are read at the first token, and speak of the whole input."""
PERSONAL_HEADS = ("fact", "constraint", "core", "news", "ends", "repeats", "keeps", "withdraws", "statement")
"""Those of the personal reader. The first four speak of a sentence, and the next four of a pair."""
QUESTION, TURN, CONTEXT, EARLIER = range(4)
"""Token types."""

# Sizes in words.
TURN_WORDS = 48
"""Of a turn, around what matched. In a wider window the reader takes any figure for the one that was asked for."""
STATEMENT_WORDS = 26
"""Of each side of a pair that is read with a question."""
PASSAGE_WORDS = 48
"""Of each side of a pair that is read without one."""
QUESTION_WORDS = 40
_SHORT_TURN, _LEAST_CONTEXT, _MOST_CONTEXT = 30, 6, 22
_FRAGMENT = 10

_WORD_TOKENS = 8  # The rest of a hash or an address says nothing more.
_SEGMENT_TOKENS, _CONTEXT_TOKENS = 136, 48
"""Where a segment is cut, so that all four fit the model's 512 positions."""
_CLS, _SEP = 101, 102


class Turn(NamedTuple):
    """Words to be read, who said them, and what was said just before them in the same conversation."""

    speaker: str
    text: str
    before: str = ""


class Input(NamedTuple):
    """A turn alone, with a question, with an earlier turn, or with both."""

    turn: Turn
    question: str = ""
    earlier: Turn | None = None


class Tokens(NamedTuple):
    """`words` gives the span and token positions of each word of the earlier turn, or with none, of the turn."""

    ids: list[int]
    type_ids: list[int]
    words: list[tuple[Span, range]]


class Tokeniser:
    """Tokenises word by word, which for WordPiece gives the same ids and shows where each word went."""

    def __init__(self, tokenizer: Any) -> None:
        self.pieces = lru_cache(maxsize=30_000)(
            lambda word: tokenizer.encode(readable(word), encode_special_tokens=True).ids[1:-1][:_WORD_TOKENS]
        )

    def __call__(self, item: Input) -> Tokens:
        tokens = Tokens([_CLS], [QUESTION], [])
        self._add(tokens, QUESTION, item.question)
        if item.earlier:
            self._add(tokens, EARLIER, item.earlier.text, item.earlier.speaker, marked=True)
        if context := _context(item):
            self._add(tokens, CONTEXT, " ".join(context))
        self._add(tokens, TURN, item.turn.text, item.turn.speaker, marked=not item.earlier)
        return tokens

    def _add(self, tokens: Tokens, kind: int, text: str, speaker: str = "", *, marked: bool = False) -> None:
        ids, start = tokens.ids, len(tokens.ids)
        if speaker:
            ids += self.pieces(f"{speaker}:")
        for span in word_spans(text):
            if len(ids) - start >= (_CONTEXT_TOKENS if kind == CONTEXT else _SEGMENT_TOKENS):
                break
            pieces = self.pieces(text[slice(*span)])
            if marked and pieces:
                tokens.words.append((span, range(len(ids), len(ids) + len(pieces))))
            ids += pieces
        ids.append(_SEP)
        tokens.type_ids.extend([kind] * (len(ids) - start))


def _context(item: Input) -> Sequence[str]:
    """The shorter a turn, the more it leans on what came before. In a pair only a fragment does."""
    size = len(item.turn.text.split())
    if item.earlier and (size > _FRAGMENT or item.turn.before.endswith(item.earlier.text)):
        return ()
    return item.turn.before.split()[-min(max(_SHORT_TURN - size, _LEAST_CONTEXT), _MOST_CONTEXT) :]
