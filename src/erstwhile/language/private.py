"""Remove what stands between `<private>` tags. A tag inside Markdown code is text."""

import re
from collections.abc import Iterator

HELD_BACK = "[the rest was held back as private]"
"""Ends a text that had an opening tag and no closing one."""

_TAG = r"(?P<tag><(?P<closing>/?)private>)"
_FENCE = r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) )?(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`<\n]*+)$"
# Stricter than Markdown, so that two stray backticks do not expose a span: code is on one line, it does not start
# within a word, and a single backtick touches it.
_INLINE_CODE = r"(?<![\w`\\])(?:`(?!\s)[^`\n]++(?<!\s)`|(?P<ticks>`{2,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks))(?!`)"
_FENCES = re.compile(_FENCE, re.MULTILINE)
_TAGS = re.compile(f"{_TAG}|{_INLINE_CODE}", re.IGNORECASE)


def _tags(text: str) -> Iterator[re.Match[str]]:
    """The tags outside code. A fence that is never closed makes no code."""
    start, opening = 0, None
    for line in _FENCES.finditer(text):
        if opening is None:
            opening = line
        elif line["fence"].startswith(opening["fence"]) and not line["info"].strip():
            yield from (found for found in _TAGS.finditer(text, start, opening.start()) if found["tag"])
            start, opening = line.end(), None
    yield from (found for found in _TAGS.finditer(text, start) if found["tag"])


def without_private(text: str) -> str:
    """The text without its private spans. An unclosed one runs to the end, and `HELD_BACK` takes its place."""
    kept: list[str] = []
    depth = start = 0
    for tag in _tags(text):
        if not tag["closing"]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if not depth:
        kept.append(text[start:])
    elif "".join(kept).strip():
        kept.append(HELD_BACK)
    # A space stands where a span was, so that its two sides cannot join into a new tag or secret.
    return " ".join(filter(None, kept))


def held_back_notice(masked: str) -> str | None:
    """What to tell the user if an unclosed tag cut this text short when it was masked."""
    if not masked.rstrip().endswith(HELD_BACK):
        return None
    return "all that follows an unclosed <private> tag was left out; close the tag, or put it in backticks to keep it"
