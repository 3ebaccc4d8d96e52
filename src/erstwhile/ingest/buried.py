"""Keep what was forgotten in one scope from being imported into another. The writer knows it only where it was."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from erstwhile.errors import InputError
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.writer import FORGOTTEN_NOTE
from erstwhile.ingest.reader import Row
from erstwhile.store import erasure, records
from erstwhile.types import Written

UNSCOPED_KEYS = "unscoped_keys"
"""The field in which a row that was moved to another scope carries the keys that it had before."""
UNDATED = "undated"
"""The field that marks a row whose time is only its file's."""
_BATCH = 200


def without_forgotten(engine: Engine, rows: Iterable[Row], left_out: Written) -> Iterator[Row]:
    """The rows that were forgotten in no scope. The others are counted in `left_out`."""
    checking, remaining = erasure.has_tombstones(engine.store), iter(rows)
    while batch := list(islice(remaining, _BATCH if checking else 1)):
        carried = [(row.pop(UNSCOPED_KEYS, ()), row.pop(UNDATED, False)) for row in batch]
        buried = _buried(engine, batch, carried) if checking else set()
        if buried:
            left_out.skipped += len(buried)
            left_out.notes = [FORGOTTEN_NOTE]
        yield from (row for place, row in enumerate(batch) if place not in buried)


def _buried(engine: Engine, rows: list[Row], carried: list[tuple[Iterable[str], bool]]) -> set[int]:
    """The places of the rows that have a tombstone and are not in the store."""
    ids, keys = {}, {}
    for place, (row, (unscoped, undated)) in enumerate(zip(rows, carried, strict=True)):
        with suppress(InputError):  # the writer reports it
            drafted = make_draft(engine, row, "").row
            ids[place] = drafted.id
            keys[place] = [erasure.key_in_any_scope(drafted, dated=not undated), *map(records.key_of, unscoped)]
    gone = records.forgotten_keys(engine.store, [key for own in keys.values() for key in own])
    places = [place for place, own in keys.items() if not gone.isdisjoint(own)]
    held = records.numbers_of(engine.store, [ids[place] for place in places])
    return {place for place in places if ids[place] not in held}
