"""`Memory.add`: store the turns of a chat that are new.

A turn's `ref`, and with it its id, is a hash of its words and of the id before it. So a conversation that is sent again
gives the same ids up to where it differs, though its turns have no time and some of them say the same.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from typing import Any

from erstwhile.errors import ModelError, StoreError
from erstwhile.index import batches
from erstwhile.index.drafts import Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT, record_id
from erstwhile.knowledge import unread
from erstwhile.language import messages as chat_format
from erstwhile.language.fields import label
from erstwhile.store import records, tombstones
from erstwhile.store.records import Row, key_of
from erstwhile.types import DAY, Kind, When, Written

_LOOKED_BACK = 200
"""Stored turns among which the start of a part of a conversation is looked for, besides as many as were sent."""
_MOST_STARTS = 8
_SAME_OPENING = DAY // 24
"""With no session, how long the same first words are taken for the same conversation."""
_UNMISTAKABLE = 3
"""Turns in a row that nobody says again by chance."""


def add(
    engine: Engine,
    messages: object,
    *,
    session: str | None,
    scope: str | None,
    at: When | None,
    meta: Mapping[str, Any] | None,
    wait: bool,
) -> Written:
    """See `Memory.add`. If a message is malformed, none is stored."""
    said = chat_format.read(messages)
    place = {"session": label("session", session), "scope": engine.scope(scope)}
    shared: dict[str, object] = {**place, "kind": Kind.MESSAGE, "at": at, "meta": meta}
    engine.now()
    drafts = [
        make_draft(
            engine, shared | {"text": text, "speaker": speaker, "source": source}, CHAT, engine.store.clock.next()
        )
        for _, speaker, source, text in chain(*said)
    ]
    written = Written(skipped=said.count([]))
    if not drafts:
        return written
    with engine.store.reading():
        drafts, forgotten = _placed(engine, drafts)
        held = records.numbers_of(engine.store, [draft.row.id for draft in drafts])
    new = [draft for draft in drafts if draft.row.id not in held and draft.row.id not in forgotten]
    written.unchanged, written.skipped = len(held), written.skipped + len(drafts) - len(held) - len(new)
    if len(held) + len(new) < len(drafts):
        written.notes.append("turns that were forgotten earlier were not stored again")
    written.absorb(batches.write_many(engine, new, wait=wait, live=True, origin=CHAT))
    if wait and written.added:
        with suppress(ModelError, StoreError):  # the turns are stored, and `context` reads them
            unread.read(engine, unread.PROFILE, drafts[0].row.scope, most=len(new) + unread.AT_ONCE)
    return written


def _placed(engine: Engine, drafts: list[Draft]) -> tuple[list[Draft], dict[str, int]]:
    """The drafts with their refs and ids, and when those of them that are forgotten were.

    They are a whole conversation, its last few turns, or only what follows those that are stored.
    """
    store, first = engine.store, drafts[0].row
    stored = records.page(store, records.thread(first), len(drafts) + _LOOKED_BACK, backwards=True)
    opening = _ref(first.session or "", first)
    alike = [row.ref for row in stored if row.ref and row.text == first.text]
    best: list[Draft] = []
    longest = 0
    for start in dict.fromkeys([*alike[:_MOST_STARTS], opening]):
        chained = _chained(drafts, start)
        ids = [draft.row.id for draft in chained]
        written = _forgotten(engine, chained) | {
            id: row.recorded_at for id, row in records.without_text(store, ids).items()
        }
        known = list(takewhile(written.__contains__, ids))
        if len(known) <= longest:
            continue
        # Matching turns are the stored ones, and not the same words said again, if they open or close what is stored.
        if start == opening:
            is_same = len(known) > 1 or bool(first.session) or first.recorded_at - written[ids[0]] < _SAME_OPENING
        else:
            is_same = len(known) >= _UNMISTAKABLE or known[-1] in [row.id for row in stored[: len(known)]]
        best, longest = (chained, len(known)) if is_same else (best, longest)
    if not best:
        is_opening = not stored and not _forgotten(engine, _chained(drafts[:1], opening))
        best = _chained(drafts, opening if is_opening else _ref((stored or [first])[0].id, first))
    return best, _forgotten(engine, best)


def _chained(drafts: Sequence[Draft], start: str) -> list[Draft]:
    chained: list[Draft] = []
    for draft in drafts:
        row = draft.row
        ref = _ref(chained[-1].row.id, row) if chained else start
        id = record_id(row.scope, row.session, row.text, ref, row.at)
        chained.append(draft._replace(row=row._replace(id=id, ref=ref)))
    return chained


def _ref(before: str, row: Row) -> str:
    return f"turn {key_of(ascii((before, row.source, row.speaker, row.text))) % 2**64:016x}"


def _forgotten(engine: Engine, drafts: Sequence[Draft]) -> dict[str, int]:
    """When each of them that is forgotten was."""
    ids = {key_of(draft.row.id): draft.row.id for draft in drafts}
    found = tombstones.under(engine.store, list(ids), engine.bound)
    return {ids[key]: one.at for key, own in found.items() for one in own if not one.lifted}
