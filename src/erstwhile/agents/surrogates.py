"""Half an emoji in JSON. A client that cuts text by UTF-16 units sends one, and pydantic's parser refuses it."""

import io
import re
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# An escaped backslash and a whole pair are matched too, so that no part of either passes for a lone half.
_ESCAPE = re.compile(rb"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


def replaced(json: bytes) -> bytes:
    """JSON text with U+FFFD for the escape of each lone surrogate. Its length stays the same."""
    return _ESCAPE.sub(lambda found: found[1] or rb"\ufffd", json)


class ReplacingReader(io.RawIOBase):
    """Lines of JSON, each passed through `replaced`."""

    def __init__(self, lines: BinaryIO) -> None:
        self._lines, self._line = lines, io.BytesIO()

    def readable(self) -> bool:
        """Always."""
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        """Read from the current line, or wait for the next."""
        if count := self._line.readinto(buffer):
            return count
        self._line = io.BytesIO(replaced(self._lines.readline()))
        return self._line.readinto(buffer)
