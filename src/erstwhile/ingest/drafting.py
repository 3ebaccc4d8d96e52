"""Turn imported rows into drafts that the writer can recognise, also if they were forgotten in another scope."""

from collections.abc import Iterable, Iterator

from erstwhile.errors import InputError
from erstwhile.index.drafts import IMPORT, Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.ingest.reader import Row
from erstwhile.store import records, tombstones

UNSCOPED_KEYS = "unscoped_keys"
"""The field in which a row that was moved to another scope carries the keys that it had before."""
UNDATED = "undated"
"""The field that marks a row whose time is only its file's."""


def drafted(engine: Engine, rows: Iterable[Row]) -> Iterator[Draft | Row]:
    """Each row as a draft. One that is not acceptable is passed on as it is, for the writer to report."""
    any_forgotten = tombstones.exist(engine.store)
    engine.now()
    for row in rows:
        unscoped, dated = row.pop(UNSCOPED_KEYS, ()), not row.pop(UNDATED, False)
        try:
            draft = make_draft(engine, row, IMPORT, engine.store.clock.next())
        except InputError:
            yield row
            continue
        elsewhere: list[int] = []
        if any_forgotten:
            elsewhere += map(records.key_of, unscoped)
            for text in {draft.row.text, row["text"]}:  # it may have been forgotten for a secret that was not masked
                elsewhere += tombstones.keys_sought(draft.row._replace(text=text), dated=dated)
        # A section is dated by its file, which changes with every edit.
        yield Draft(*draft[:4], dated and draft.row.kind != "doc", tuple(elsewhere))
