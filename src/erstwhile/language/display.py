"""Make stored text safe and short to show."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` with terminal escapes and direction overrides spelt out, so that they show instead of acting."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width and len(text) <= width * 8 else line[: max(width - 1, 0)].rstrip() + "…"
