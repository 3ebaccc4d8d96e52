"""Arguments that several commands read the same way."""

import io
import sys
from typing import TYPE_CHECKING

from erstwhile.cli.common import say
from erstwhile.errors import InputError, NotFoundError
from erstwhile.language.fields import MAX_TEXT, checked_text, scope_path

if TYPE_CHECKING:
    from erstwhile.memory import Memory

_SHORTEST_PREFIX = 4
_MOST_BYTES = 4 * MAX_TEXT  # in any encoding


def text_or_stdin(words: tuple[str, ...]) -> str:
    """The words of the command line, or for a lone `-` standard input, without its last line break."""
    if words != ("-",):
        return " ".join(words)
    from erstwhile.ingest.decoding import encoding_of

    data = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError("text", f"standard input is over the limit of {MAX_TEXT:,} characters")
    encoding = encoding_of(io.BytesIO(data))
    if encoding is None:
        raise InputError("text", "standard input is not text")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError("text", f"standard input is not valid {encoding} at byte {error.start:,}") from None
    if not encoding.startswith("utf"):
        say(f"note: standard input was read as {encoding}, a guess; if letters look wrong, send UTF-8", err=True)
    return text.removesuffix("\n").removesuffix("\r")


def whole_id(memory: "Memory", given: str, scope: str | None = None, field: str = "id") -> str:
    """The id of the one record that a read in `scope` sees whose id starts with `given`."""
    from erstwhile.store import records, scopes

    prefix, reader = checked_text(field, given, 1_000).strip().lower(), scope_path(scope)
    rows = records.by_prefix(memory.engine.store, prefix, 100) if len(prefix) >= _SHORTEST_PREFIX else []
    ids = sorted(row.id for row in rows if scopes.sees(reader, row.scope))
    if len(ids) > 1:
        raise InputError(field, f"{given!r} could be {' or '.join(ids[:5])}; give more of it")
    if not ids:
        hint = f"; give at least {_SHORTEST_PREFIX} characters of an id" if len(prefix) < _SHORTEST_PREFIX else ""
        raise NotFoundError(field, f"there is no record {given!r:.80}{hint}")
    return ids[0]
