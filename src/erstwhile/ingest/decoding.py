"""Turn the bytes of a file, however it was saved, into text."""

import codecs
import io
import re
from typing import IO

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4,}")
_FALLBACK = "erstwhile-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Bytes that are not UTF-8 are read as Windows-1252 where they stand, so the first one may be anywhere in the file.
codecs.register_error(_FALLBACK, _as_windows_1252)


def encoding_of(head: bytes) -> str | None:
    """The encoding of a file that starts with these bytes, or None if it is not text."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 5 and min(even, odd) < len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    # A crash can leave a run of NULs in a transcript, so JSON gets the benefit of the doubt.
    is_binary = len(_CONTROL.findall(head)) > 2 + len(head) / 50 and not head.startswith(b'{"')
    return None if is_binary or head.startswith(b"%PDF-") else _legacy_script(head) or "utf-8"


def _legacy_script(head: bytes) -> str | None:
    """The code page of text whose whole words are outside ASCII and not UTF-8: Cyrillic, Greek, Japanese..."""
    decoded = head.decode("utf-8", "replace")
    broken = decoded.count("\ufffd")
    if broken < 8 or broken * 3 < len(decoded) - len(decoded.encode("ascii", "ignore")):
        return None
    if len(_HIGH_RUN.findall(head)) < 2:
        return None
    import charset_normalizer

    guess = charset_normalizer.from_bytes(head.rpartition(b"\n")[0] or head).best()
    return guess.encoding if guess else None


def decoded(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """The stream as text, with every kind of line end read as a newline."""
    return io.TextIOWrapper(stream, encoding, errors=_FALLBACK if encoding.startswith("utf-8") else "replace")
