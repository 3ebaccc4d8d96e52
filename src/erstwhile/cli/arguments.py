"""Arguments that several commands read the same way."""

import sys
from typing import TYPE_CHECKING

from erstwhile.errors import InputError, NotFoundError
from erstwhile.language.fields import MAX_TEXT, checked_text, scope_path

if TYPE_CHECKING:
    from erstwhile.memory import Memory

_SHORTEST_PREFIX = 4


def text_or_stdin(words: tuple[str, ...]) -> str:
    """The words of the command line, or for a lone `-` standard input, without its last line break."""
    if words != ("-",):
        return " ".join(words)
    data = sys.stdin.buffer.read(4 * MAX_TEXT + 1)  # enough to be over the limit in any encoding
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return data.decode(encoding, "replace").removesuffix("\n").removesuffix("\r")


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
