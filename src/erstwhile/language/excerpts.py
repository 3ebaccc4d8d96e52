"""Choose the words of a long text that a reader with a short window should see."""

import re
from collections.abc import Set

from erstwhile.language.terms import terms

Span = tuple[int, int]
_WORD = re.compile(r"\S+")
_SENTENCE_END = (".", "!", "?", ":")


def word_spans(text: str) -> list[Span]:
    """Where each run of visible characters lies."""
    return [found.span() for found in _WORD.finditer(text)]


def excerpt(text: str, wanted: Set[int], size: int) -> Span:
    """At most `size` words around the place that holds most of the `wanted` terms, from a sentence's start if near."""
    spans = word_spans(text)
    if len(spans) <= size:
        return 0, len(text)
    held = [{*terms(text[start:stop])} & wanted if wanted else set[int]() for start, stop in spans]
    core = size // 2
    best = max(range(len(spans) - core + 1), key=lambda at: len(set().union(*held[at : at + core])))
    matched = [at for at in range(best, best + core) if held[at]] or [best]
    first = min(max(0, (matched[0] + matched[-1] - size) // 2 + size // 8), len(spans) - size)
    starts = (at for at in range(first, min(first + size // 6, matched[0]) + 1) if _opens(text, spans, at))
    first = next(starts, first)
    return spans[first][0], spans[min(first + size, len(spans)) - 1][1]


def widened(text: str, span: Span, size: int) -> Span:
    """`span` with the words around it, or cut at both ends, so that it has `size` words."""
    spans = word_spans(text)
    if len(spans) <= size:
        return 0, len(text)
    inside = [at for at, (start, stop) in enumerate(spans) if start < span[1] and stop > span[0]] or [0]
    first = min(max(0, (inside[0] + inside[-1] + 1 - size) // 2), len(spans) - size)
    return spans[first][0], spans[first + size - 1][1]


def covered(span: Span, by: Span) -> float:
    """The share of `span` that lies in `by`."""
    return max(min(span[1], by[1]) - max(span[0], by[0]), 0) / max(span[1] - span[0], 1)


def _opens(text: str, spans: list[Span], at: int) -> bool:
    return at == 0 or text[slice(*spans[at - 1])].endswith(_SENTENCE_END)
