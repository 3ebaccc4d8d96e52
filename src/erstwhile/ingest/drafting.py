"""Turn imported rows into drafts that the writer can recognise, also if they were forgotten in another scope."""

from collections.abc import Iterable, Iterator
from itertools import product

from erstwhile.errors import InputError
from erstwhile.index.drafts import IMPORT, Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.ingest.reader import Row
from erstwhile.ingest.repeats import REPEAT
from erstwhile.language.private import HELD_BACK, without_private
from erstwhile.language.secrets import mask
from erstwhile.store import records, scopes, tombstones
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row as Record

UNSCOPED_KEYS = "unscoped_keys"
"""The field in which a row that was moved to another scope carries the keys that it had before."""
FORGOTTEN_WITH = "forgotten_with"
"""The field in which a row carries the keys of other rows. If one of those was forgotten, so is this."""
UNDATED = "undated"
"""The field that marks a row whose time is only its file's."""
OTHER_READING = "other_reading"
"""The field in which a row dated like 03/04/2026 carries its instant with day and month the other way round."""
UNMASKED = "unmasked"
"""The field in which a section carries its text as the file has it."""
FORMER_SESSION = "former_session"
"""The field in which a row carries the name that format 1 guessed for its session."""
_NO_CODE, _CODE_AGAIN = str.maketrans("`~", "\0\1"), str.maketrans("\0\1", "`~")


def drafted(engine: Engine, rows: Iterable[Row]) -> Iterator[Draft | Row]:
    """Each row as a draft. One that is not acceptable is passed on as it is, for the writer to report."""
    any_forgotten = tombstones.exist(engine.store)
    engine.now()
    for row in rows:
        unscoped, dated = row.pop(UNSCOPED_KEYS, ()), not row.pop(UNDATED, False)
        unscoped = [*unscoped, *row.pop(FORGOTTEN_WITH, ())]
        other, unmasked = row.pop(OTHER_READING, None), row.pop(UNMASKED, None)
        former = row.pop(FORMER_SESSION, None)
        try:
            draft = make_draft(engine, row, IMPORT, engine.store.clock.next())
        except InputError:
            yield row
            continue
        elsewhere: list[int] = []
        if any_forgotten:
            elsewhere += map(records.key_of, unscoped)
            whole = unmasked or row["text"]  # it may have been forgotten for a secret that was not masked then
            texts = {draft.row.text, whole, mask(whole, with_cards=False) if whole != draft.row.text else whole}
            for text, session in product(texts, {draft.row.session, former or draft.row.session}):
                elsewhere += tombstones.keys_sought(draft.row._replace(text=text, session=session), dated=dated)
            elsewhere += _read_otherwise(engine.store, draft.row, texts, other, dated=dated)
        # A section is dated by its file, which changes with every edit.
        yield Draft(*draft[:4], dated and draft.row.kind != "doc", tuple(elsewhere))


def _read_otherwise(store: Store, row: Record, texts: set[str], other: int | None, *, dated: bool) -> list[int]:
    """The keys under which the row was forgotten when it was read in another way."""
    # Format 1 gave a dated repeat no ref of its own, saw a private tag in code too, and did not mark the cut.
    ref = (REPEAT.sub("", row.ref).strip() or None) if row.ref and dated else row.ref
    tagged = [text for text in texts if HELD_BACK in text or "<private>" in text.lower()]
    cuts = [without_private(text.translate(_NO_CODE)).translate(_CODE_AGAIN) for text in tagged]
    cuts = [cut.removesuffix(" " + HELD_BACK) for cut in cuts]
    readings = [
        (one, key)
        for text in {*texts, *cuts, *map(str.strip, cuts)}
        for at in {row.at, other or row.at}
        if (one := row._replace(text=text, at=at, ref=ref)) != row
        for key in tombstones.keys_sought(one, dated=dated)
    ]
    found = tombstones.under(store, [key for _, key in readings]) if readings else {}
    # Format 1's tombstones lie at the root. In the row's own scope its key has the date as written, and decides.
    root, own = scopes.hashed(""), scopes.hashed(row.scope)
    return [
        key
        for one, key in readings
        if any(
            stone.scope == root or (stone.scope != own and one == row._replace(at=other or 0))
            for stone in found.get(key, ())
        )
    ]
