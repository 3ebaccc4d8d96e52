"""Ask chardet how a text was saved."""

from typing import IO

_PIECE, _SAMPLE = 65_536, 200_000


def encoding_of(stream: IO[bytes]) -> str | None:
    """The name of the stream's codec, or None if it is not text. ASCII counts as UTF-8."""
    import chardet

    sample = bytearray(stream.read(_PIECE))
    # Lines of plain ASCII tell nothing, and there may be megabytes of them. UTF-16 cannot be cut at line-feed bytes.
    if b"\0" not in sample or bytes(8) in sample:
        stream.seek(0)
        sample.clear()
        while len(sample) <= _SAMPLE and (line := stream.readline(_PIECE)):
            if not line.isascii():
                sample += line.lstrip(b"\0")  # a crash can leave a run of them
    name = chardet.detect(sample, max_bytes=_SAMPLE, compat_names=False)["encoding"]
    return "utf-8" if name == "ascii" else name
