"""Write, read, correct, retire and forget records."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from erstwhile.errors import InputError
from erstwhile.index import outranked
from erstwhile.index.drafts import LATEST
from erstwhile.index.ids import CHAT
from erstwhile.language import messages
from erstwhile.language.fields import label
from erstwhile.recall import listing
from erstwhile.recall.query import last_instant
from erstwhile.server.caller import Body, Caller, Filter, Limit, Names, Now, QueryFilter, Reader, Writer
from erstwhile.server.failures import ForbiddenError
from erstwhile.server.paging import Page
from erstwhile.store import beliefs, census, records
from erstwhile.store.records import Row
from erstwhile.types import Kind, Record, Source, Written, from_micros, to_micros
from erstwhile.upkeep.forget import Forgotten
from erstwhile.versions import standing

router = APIRouter(tags=["records"])

MAX_ROWS = 1_000
OWN_ORIGINS = frozenset((CHAT, beliefs.EXTRACTED, "facts", "langgraph", "openai-agents"))
"""Records with these are treated specially, so a plain write may not pass for one."""
Reach = Annotated[int, Query(ge=0, le=250)]
_CURSOR = re.compile(r"(-?[0-9]{1,18})_([a-z2-7]+)")
_INSTANTS = range(to_micros(datetime.min.replace(tzinfo=UTC)), LATEST + 1)


class Note(Body):
    """The arguments of `Memory.remember`."""

    text: str
    at: str | None = None
    speaker: str | None = None
    session: str | None = None
    source: Source | None = None
    kind: Kind = Kind.NOTE
    ref: str | None = None
    supersedes: Names = None
    caused_by: Names = None
    ttl: float | str | None = None
    meta: dict[str, Any] | None = None
    origin: str | None = None


class Notes(Body):
    """`wait: false` leaves the vectors to be caught up."""

    rows: Annotated[list[Note], Field(max_length=MAX_ROWS)]
    wait: bool = True


class Chat(Body):
    """The arguments of `Memory.add`. `messages` are as the OpenAI and Anthropic APIs write them."""

    messages: list[Any]
    session: str | None = None
    at: str | None = None
    meta: dict[str, Any] | None = None
    wait: bool = True


class Correction(Body):
    """The text that should have been stored."""

    text: str


class Selection(Body):
    """What meets every condition given is deleted. A token's own scope is a limit, never a condition."""

    ids: list[str] = Field(default_factory=list)
    session: str | None = None
    origin: str | None = None
    search: str | None = None
    where: Filter = None
    before: str | None = None
    versions: bool = False
    echoes: bool = False
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class Remembered(Record):
    """`notes` name each record in `supersedes` that has a stronger source, and so was only disputed."""

    notes: list[str]


@router.post("/records", status_code=201)
def remember(caller: Writer, body: Note) -> Remembered:
    """Store text word for word, secrets masked. Repeating a write changes nothing."""
    record = caller.memory.remember(**_row(caller, body, caller.scope))
    return caller.shown(Remembered(**vars(record), notes=outranked.notes(caller.memory.engine, record)))


@router.post("/records/batch")
def remember_many(caller: Writer, body: Notes) -> Written:
    """Store up to 1,000 records. A row that the store refuses is reported in `problems`, and the rest go in."""
    scope = caller.memory.engine.scope(caller.scope_of(body))
    rows = [_row(caller, note, scope) for note in body.rows]
    return caller.memory.remember_many(rows, wait=body.wait)


@router.post("/messages")
def add_messages(caller: Writer, body: Chat) -> Written:
    """Store the turns of a chat that are new. A user's turn has the source `operator`, which the token must allow."""
    for turn in chain(*messages.read(body.messages)):
        caller.source(turn.source, field=turn.place)
    return caller.memory.add(**body.arguments(), scope=caller.scope_of(body))


@router.get("/records")
def list_records(
    caller: Reader,
    where: QueryFilter,
    session: str | None = None,
    kind: Kind | None = None,
    source: Source | None = None,
    since: str | None = None,
    until: Annotated[str | None, Query(description="A bare date means the end of that day.")] = None,
    order: Literal["newest", "oldest"] = "newest",
    limit: Limit = 50,
    cursor: str | None = None,
) -> Page[Record]:
    """Records by when they were said, whatever their state."""
    engine, after = caller.memory.engine, None
    start = engine.optional_instant("since", since)
    end = None if until is None else last_instant(engine, "until", until)
    if cursor is not None:
        at, row = _marked(caller, cursor)
        if row:
            after = row.id
        else:
            start, end = (start, at) if order == "newest" else (at, end)
    if start is not None and end is not None and end < start:
        return Page([], None)
    span = [None if instant is None else from_micros(instant) for instant in (start, end)]
    found = caller.memory.records(
        scope=caller.scope,
        session=session,
        kind=kind,
        source=source,
        between=span if any(span) else None,
        where=where,
        limit=limit + 1,
        after=after,
        newest_first=order == "newest",
    )
    return _page(caller, list(found), limit)


@router.get("/records/by-ref")
def get_by_ref(caller: Reader, ref: str) -> Record:
    """The last version written under a `ref`, which may hold any character."""
    return _described(caller, listing.require(caller.memory.engine, None, ref, caller.scope))


@router.patch("/records/by-ref")
def update_by_ref(caller: Writer, ref: str, body: Correction) -> Record:
    """Correct the last version written under a `ref`."""
    return _corrected(caller, body, None, ref)


@router.get("/records/{id}")
def get_record(caller: Reader, id: str) -> Record:
    """One record, by its id or else its `ref`."""
    return _described(caller, listing.require(caller.memory.engine, id, None, caller.scope))


@router.patch("/records/{id}")
def update(caller: Writer, id: str, body: Correction) -> Record:
    """Correct a record, named by its id or else its `ref`. The reply is the new record that takes its place."""
    return _corrected(caller, body, id, None)


@router.delete("/records/{id}")
def forget_record(caller: Writer, id: str, versions: bool = False, echoes: bool = False) -> Forgotten:
    """`forget`, for one id."""
    return forget(caller, Selection(ids=[id], versions=versions, echoes=echoes))


@router.get("/records/{id}/around")
def around(caller: Reader, id: str, before: Reach = 2, after: Reach = 2, now: Now = None) -> list[Record]:
    """A record among the turns next to it in its conversation."""
    return caller.shown(caller.memory.around(id, before=before, after=after, scope=caller.scope, now=now))


@router.post("/records/{id}/retire")
def retire(caller: Writer, id: str) -> Record:
    """Take a record out of recall until it is restored."""
    caller.must_control(id)
    return caller.shown(caller.memory.retire(id, scope=caller.scope, source=caller.grant.highest_source))


@router.post("/records/{id}/restore")
def restore(caller: Writer, id: str) -> Record:
    """Bring a retired record back."""
    caller.must_control(id)
    return caller.shown(caller.memory.restore(id, scope=caller.scope, source=caller.grant.highest_source))


@router.get("/retired")
def list_retired(caller: Reader, limit: Limit = 50, cursor: str | None = None) -> Page[Record]:
    """The retired records, last said first."""
    engine, after = caller.memory.engine, None
    if cursor is not None:
        at, row = _marked(caller, cursor)
        after = at, row.n if row else 2**62
    with engine.store.reading():
        rows = records.page(engine.store, census.retired(engine.store, caller.scope), limit + 1, after, backwards=True)
        return _page(caller, standing.described(engine, rows), limit)


@router.post("/forget")
def forget(caller: Writer, body: Selection) -> Forgotten:
    """Delete records for good, with all that was derived from them. `dry_run` shows what would go."""
    # The query's scope is a limit, never a condition.
    memory = caller.memory.within(caller.scope) if caller.scope and body.scope is None else caller.memory
    if caller.grant.highest_source is Source.OPERATOR:
        return caller.shown(memory.forget(*body.ids, **body.arguments("ids"), scope=body.scope))
    doomed = memory.forget(*body.ids, **body.arguments("ids", "dry_run"), scope=body.scope, dry_run=True)
    for source in census.sources(memory.engine.store, doomed.ids):
        caller.must_outrank(source, "ids")
    if doomed.agenda:
        raise ForbiddenError("ids", "it reaches the agenda, which only a token for the operator can forget")
    if body.dry_run or not doomed.ids:
        return caller.shown(replace(doomed, dry_run=body.dry_run))
    return memory.forget(*doomed.ids)  # only what was checked, whatever has been written since


def _row(caller: Caller, note: Note, scope: str) -> dict[str, Any]:
    """A row beyond the token's limits refuses the whole request."""
    if (origin := label("origin", note.origin)) in OWN_ORIGINS:
        raise InputError("origin", f"{origin!r} marks what erstwhile itself writes; a chat goes to /api/messages")
    limited = {"scope": caller.memory.engine.scope(note.scope or scope), "source": caller.source(note.source)}
    return note.arguments() | limited | {"origin": note.origin or f"http:{caller.grant.name}"}


def _described(caller: Caller, row: Row) -> Record:
    return caller.shown(standing.described(caller.memory.engine, [row])[0])


def _corrected(caller: Caller, body: Correction, id: str | None, ref: str | None) -> Record:
    """A correction has the source of what it corrects."""
    scope = caller.scope_of(body)
    row = listing.require(caller.memory.engine, id, ref, scope)
    caller.must_outrank(row.source, "id" if ref is None else "ref")
    return caller.shown(caller.memory.update(row.id, body.text, scope=scope))


def _page(caller: Caller, found: list[Record], limit: int) -> Page[Record]:
    """A page from records of which one more than `limit` were asked for."""
    following = f"{to_micros(found[limit - 1].at)}_{found[limit - 1].id}" if len(found) > limit else None
    return caller.shown(Page(found[:limit], following))


def _marked(caller: Caller, cursor: str) -> tuple[int, Row | None]:
    """The instant and the record at which a page ended. If that has been forgotten, its instant is gone over again."""
    parts = _CURSOR.fullmatch(cursor)
    if parts is None or int(parts[1]) not in _INSTANTS:
        raise InputError("cursor", "is not the `next` of an earlier page")
    return int(parts[1]), caller.memory.engine.find(parts[2], caller.scope, "cursor")
