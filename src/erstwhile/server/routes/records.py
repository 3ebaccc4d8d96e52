"""Write, read, retire and forget records."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from erstwhile.errors import InputError, NotFoundError
from erstwhile.index import outranked
from erstwhile.language.fields import label
from erstwhile.recall.query import last_instant
from erstwhile.server.caller import Body, Caller, Limit, Names, Now, Reader, Writer
from erstwhile.server.failures import ForbiddenError
from erstwhile.server.paging import Page
from erstwhile.store import census, records
from erstwhile.store.scopes import Condition
from erstwhile.types import Kind, Record, Source, Written
from erstwhile.upkeep.forget import Forgotten
from erstwhile.versions import standing

router = APIRouter(tags=["records"])

MAX_ROWS = 1_000
Reach = Annotated[int, Query(ge=0, le=250)]
_CURSOR = re.compile(r"(-?[0-9]{1,18})_([a-z2-7]+)")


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


class Selection(Body):
    """What meets every condition given is deleted. A token's own scope is a limit, never a condition."""

    ids: list[str] = Field(default_factory=list)
    session: str | None = None
    origin: str | None = None
    search: str | None = None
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


@router.get("/records")
def list_records(
    caller: Reader,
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
    engine = caller.memory.engine
    selected = records.selection(
        caller.scope,
        since=engine.optional_instant("since", since),
        until=None if until is None else last_instant(engine, "until", until),
        session=label("session", session),
        kind=kind and kind.value,
        source=source and source.value,
    )
    return _page(caller, selected, limit, cursor, backwards=order == "newest")


@router.get("/records/{id}")
def get_record(caller: Reader, id: str) -> Record:
    """One record."""
    if record := caller.memory.get(id, scope=caller.scope):
        return caller.shown(record)
    raise NotFoundError("id", f"there is no record {id!r:.80}")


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
    return _page(caller, census.retired(caller.memory.engine.store, caller.scope), limit, cursor, backwards=True)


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
    limited = {"scope": caller.memory.engine.scope(note.scope or scope), "source": caller.source(note.source)}
    return note.arguments() | limited | {"origin": note.origin or f"http:{caller.grant.name}"}


def _page(caller: Caller, selected: Condition, limit: int, cursor: str | None, *, backwards: bool) -> Page[Record]:
    engine = caller.memory.engine
    with engine.store.reading():
        rows = records.page(engine.store, selected, limit + 1, _after(caller, cursor, backwards), backwards=backwards)
        following = f"{rows[limit - 1].at}_{rows[limit - 1].id}" if len(rows) > limit else None
        return caller.shown(Page(standing.described(engine, rows[:limit]), following))


def _after(caller: Caller, cursor: str | None, backwards: bool) -> tuple[int, int] | None:
    """Where a page starts. If the cursor's record has been forgotten, its instant is gone over again."""
    if cursor is None:
        return None
    parts = _CURSOR.fullmatch(cursor)
    if parts is None:
        raise InputError("cursor", "is not the `next` of an earlier page")
    row = caller.memory.engine.find(parts[2], caller.scope, "cursor")
    return int(parts[1]), row.n if row else 2**62 * backwards
