"""`Memory.add`: store the turns of a chat that are new."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from erstwhile.errors import ModelError, StoreError
from erstwhile.index import batches
from erstwhile.index.drafts import Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT, record_id
from erstwhile.knowledge import unread
from erstwhile.knowledge.overlap import overlap, words_of
from erstwhile.language import messages as chat_format
from erstwhile.language.fields import label
from erstwhile.store import records, tombstones
from erstwhile.store.records import Row, key_of
from erstwhile.types import Kind, When, Written

_LOOKED_BACK = 200
"""Stored turns that a chat is compared with, besides as many as it has."""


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
        new, forgotten = _new(engine, drafts)
    written.unchanged, written.skipped = len(drafts) - len(new) - forgotten, written.skipped + forgotten
    if forgotten:
        written.notes.append("turns that were forgotten earlier were not stored again")
    written.absorb(batches.write_many(engine, new, wait=wait, live=True, origin=CHAT))
    if wait and written.added:
        with suppress(ModelError, StoreError):  # the turns are stored, and `context` reads them
            unread.read(engine, unread.PROFILE, drafts[0].row.scope, most=len(new) + unread.AT_ONCE)
    return written


def _new(engine: Engine, drafts: list[Draft]) -> tuple[list[Draft], int]:
    """The drafts to store, with their refs and ids, and how many of the others are forgotten."""
    store, sent = engine.store, [draft.row for draft in drafts]
    stored = records.page(store, records.thread(sent[0]), len(sent) + _LOOKED_BACK, backwards=True)[::-1]
    firsts = [_named(row, "") for row in sent]
    held, buried = set(records.numbers_of(store, [row.id for row in firsts])), _forgotten(engine, firsts)
    forgotten = {place: buried[row.id] for place, row in enumerate(firsts) if row.id in buried}
    end, matched = overlap(sent, stored, forgotten)
    taken, new = held | buried.keys(), []
    before = max(stored).id if stored else str(sent[0].recorded_at)
    for place, row in enumerate(firsts):
        if place >= end or (place not in matched and row.id not in taken):
            row = _named(row, before) if row.id in taken else row
            new.append(drafts[place]._replace(row=row))
            taken.add(before := row.id)
    return new, sum(place < end and place not in matched for place in forgotten)


def _named(row: Row, before: str) -> Row:
    """A turn with its ref and id. Two writers give it the same ones, and a tombstone is found by its words alone.

    `before` is empty the first time that the words are said in a session, and after that the id of the turn before.
    """
    ref = f"turn {key_of(ascii((row.session, before, words_of(row)))) % 2**64:016x}"
    return row._replace(ref=ref, id=record_id(row.scope, row.session, row.text, ref, row.at))


def _forgotten(engine: Engine, rows: Sequence[Row]) -> dict[str, int]:
    """When each of them that is forgotten was, by id."""
    ids = {key_of(row.id): row.id for row in rows}
    found = tombstones.under(engine.store, list(ids), engine.bound)
    return {ids[key]: one.at for key, own in found.items() for one in own if not one.lifted}
