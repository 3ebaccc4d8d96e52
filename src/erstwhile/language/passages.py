"""Cut long text into passages that an encoder can read whole."""

import re

PASSAGE_BYTES = 600
"""About 130 English tokens, or 200 Chinese characters: bytes follow token counts across scripts, characters do not."""

# Best place to cut first: a paragraph, a line or sentence, a clause, any space.
_BREAKS = [re.compile(p) for p in (r"\n\s*\n", r"\n|[.!?؟।][\"')\]]?\s|[。！？]", r"[,;:]\s|[，、；]", r"\s")]
_VISIBLE = re.compile(r"\S")


def split_passages(text: str) -> list[tuple[int, int]]:
    """Character ranges that cover every visible character of `text`, in order and without overlap."""
    spans = []
    position = 0
    while found := _VISIBLE.search(text, position):
        start = found.start()
        piece = text[start : start + PASSAGE_BYTES]
        if not piece.isascii():
            piece = piece.encode()[:PASSAGE_BYTES].decode(errors="ignore")
        position = start + (len(piece) if start + len(piece) == len(text) else _cut(piece))
        spans.append((start, start + len(text[start:position].rstrip())))
    return spans


def _cut(piece: str) -> int:
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(piece, len(piece) // 2)]
        if ends:
            return ends[-1]
    return len(piece)
