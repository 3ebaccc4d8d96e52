"""The text of a piece of HTML, with its paragraphs, lists, tables, code and links."""

import re
from html.parser import HTMLParser

_BLOCKS = frozenset({"p", "div", "blockquote", "pre", "table", "ul", "ol", "hr", "h1", "h2", "h3", "h4", "h5", "h6"})
_STRAY = re.compile(r"<(?!/?[A-Za-z][^<>]*>|!--[^<>]*-->)")
"""Tags that are never closed cost the parser quadratic time."""


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._gap = self._link = ""
        self._preformatted = self._hidden = False
        self._counts: list[int | None] = []
        """For each open list, its last number; None for bullets."""

    def _space(self, gap: str) -> None:
        """Ask for space before the next text. The widest is written, and a list's marker stands."""
        if not self._gap.strip():
            self._gap = max(self._gap, gap, key=lambda one: (one.count("\n"), len(one)))

    def _mode(self, tag: str, opens: bool) -> None:
        if tag in _BLOCKS:
            self._space("\n" if self._counts else "\n\n")
        if tag == "pre":
            self._preformatted = opens
        elif tag in ("script", "style"):
            self._hidden = opens

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._mode(tag, True)
        if tag in ("ul", "ol"):
            self._counts.append(0 if tag == "ol" else None)
        elif tag == "li":
            if self._counts and self._counts[-1] is not None:
                self._counts[-1] += 1
            marker = f"{self._counts[-1]}. " if self._counts and self._counts[-1] else "- "
            self._gap = ("\n\n" if self._gap == "\n\n" else "\n") + "  " * len(self._counts[1:8]) + marker
        elif tag in ("br", "tr"):
            self._space("\n")
        elif tag in ("td", "th") and "\n" not in self._gap:
            self._gap = " | "
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        if tag in ("ul", "ol"):
            del self._counts[-1:]
        elif tag == "a" and self._link.startswith("http") and self.pieces[-1:] != [self._link]:
            self.handle_data(f" ({self._link})")
            self._link = ""
        self._mode(tag, False)

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        text = data if self._preformatted else re.sub(r"[ \t\r\n]+", " ", data)
        words = text if self._preformatted else text.strip(" ")
        if not self._preformatted and text.startswith(" "):
            self._space(" ")
        if words:
            self.pieces += self._gap, words
            self._gap = "" if self._preformatted or not text.endswith(" ") else " "


def html_text(html: str) -> str:
    """The words that a browser would show."""
    parser = _Text()
    parser.feed(_STRAY.sub("&lt;", html))
    parser.close()
    return "".join(parser.pieces).strip()
