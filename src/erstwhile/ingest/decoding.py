"""Ask chardet how a text was saved."""

from typing import IO

_EXAMINED = 4 << 20


def encoding_of(stream: IO[bytes]) -> str | None:
    """The codec of the stream's first 4 MB, or None if they are not text. All ASCII counts as UTF-8."""
    from chardet import EncodingEra, detect

    start = stream.read(_EXAMINED + 1)  # the extra byte tells chardet that the last character may be cut
    name = detect(start, max_bytes=_EXAMINED, encoding_era=EncodingEra.MODERN_WEB, compat_names=False)["encoding"]
    return "utf-8" if name in ("ascii", None) and start.isascii() else name
