"""What the adapters share: a session's records as a list that another library appends to and clears."""

import json
from base64 import b32encode
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b

from erstwhile.errors import InputError
from erstwhile.integrations.asynchronous import AsyncMemory
from erstwhile.memory import Memory
from erstwhile.store import records
from erstwhile.store.records import Row
from erstwhile.types import from_micros, present

_PAGE = 100


def within(memory: Memory | AsyncMemory, scope: str | None = None) -> Memory:
    """The `Memory` that an adapter works on, bound to `scope` if there is one."""
    if not isinstance(memory, Memory | AsyncMemory):
        raise InputError("memory", f"expected a Memory or an AsyncMemory, not {type(memory).__name__}")
    plain = memory.sync if isinstance(memory, AsyncMemory) else memory
    return plain.within(scope) if scope else plain


def name_for(*parts: str) -> str:
    """A short name that stands for these texts, and can be a session or one level of a scope."""
    return b32encode(blake2b(json.dumps(parts).encode(), digest_size=10).digest()).decode().lower()


def last_rows(memory: Memory, scope: str, session: str, limit: int | None = None) -> list[Row]:
    """The last records of a session in exactly one scope that are not retired, in the order said."""
    store, scope = memory.engine.store, memory.engine.scope(scope)
    selected = records.selection(scope, session=session)
    found: list[Row] = []
    after = None
    with store.reading():
        while (limit is None or len(found) < limit) and (
            rows := records.page(store, selected, _PAGE, after, backwards=True)
        ):
            found += unretired(memory, [row for row in rows if row.scope == scope])
            after = rows[-1].at, rows[-1].n
    return found[:limit][::-1]


def unretired(memory: Memory, rows: Sequence[Row]) -> list[Row]:
    """Those of `rows` that are not retired. One that is only taken to be superseded is still the library's item."""
    retired = records.retired(memory.engine.store, None, [row.n for row in rows])
    return [row for row in rows if row.n not in retired]


def next_instant(earlier: Sequence[Row]) -> datetime:
    """Now, or just after the last of `earlier` if the clock is coarse or was set back."""
    return from_micros(max([present(), *(row.at + 1 for row in earlier)]))


def clear(memory: Memory, scope: str, session: str, *, forget: bool) -> None:
    """Delete a session's records for good, or else retire them."""
    if not forget:
        with memory.engine.store.writing():
            for row in last_rows(memory, scope, session):
                memory.retire(row.id)
    elif ids := [one.id for one in memory.records(scope=scope, session=session) if (one.scope or "") == scope]:
        memory.forget(*ids)
