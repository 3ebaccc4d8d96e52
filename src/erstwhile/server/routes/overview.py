"""The store as a whole: what it holds, how it is doing, and what agents were shown."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from erstwhile import __version__
from erstwhile.context.reports import Logged, Shares
from erstwhile.recall.results import Lag
from erstwhile.server import activity
from erstwhile.server.caller import Cursor, Limit, Reader, Writer
from erstwhile.server.paging import Page, page_of
from erstwhile.server.tokens import Grant
from erstwhile.store import census, imports, passages
from erstwhile.types import from_micros

router = APIRouter(tags=["overview"])


@dataclass(frozen=True)
class ScopeSize:
    """The records written in exactly one scope. The root is null."""

    scope: str | None
    records: int
    first: datetime
    last: datetime


@dataclass(frozen=True)
class Status:
    """The token's limits, and what it sees. Days are counted in `zone`."""

    version: str
    token: Grant
    zone: str
    records: int
    scopes: list[ScopeSize]


@dataclass(frozen=True)
class Model:
    """`state` is `ready`, `absent`, `damaged` or `misconfigured`."""

    role: str
    name: str
    state: str


@dataclass(frozen=True)
class Condition:
    """`location` and `bytes` are null for a token with a scope, and `bytes` for PostgreSQL."""

    lag: Lag
    location: str | None
    bytes: int | None
    models: list[Model]
    off: list[str]


@dataclass(frozen=True)
class Turn(Logged):
    """A logged query. `texts` has the start of each item that still exists, by id."""

    texts: dict[str, str]


@router.get("/status")
def status(caller: Reader) -> Status:
    """Who the caller is, and how many records each scope holds."""
    engine = caller.memory.engine
    sizes = [
        ScopeSize(tally.scope or None, tally.records, from_micros(tally.first), from_micros(tally.last))
        for tally in census.by_scope(engine.store, caller.scope)
    ]
    return Status(__version__, caller.grant, str(engine.settings.zone), sum(size.records for size in sizes), sizes)


@router.get("/scopes")
def list_scopes(caller: Reader, limit: Limit = 50, cursor: Cursor = 0) -> Page[str]:
    """The scopes in use at or under the caller's, sorted."""
    return page_of(caller.memory.scopes(scope=caller.scope)[cursor:], limit, cursor)


@router.get("/condition")
def condition(caller: Reader) -> Condition:
    """Index lag, models and size. `erstwhile doctor` checks the store in depth."""
    engine = caller.memory.engine
    voices = list(passages.voices(engine.store, caller.scope, None))
    lag = Lag(passages.count_unencoded(engine.store, voices), imports.seconds_behind(engine.store, caller.scope))
    models = [Model(model.role, Path(model.name).name, model.state) for model in engine.models.status()]
    location = None if caller.memory.scope else caller.memory.location
    return Condition(lag, location, _bytes(location) if location else None, models, sorted(engine.off))


@router.post("/catch-up")
def catch_up(caller: Writer, most: Annotated[int, Query(ge=1, le=100_000)] = 1_000) -> dict[str, int]:
    """Encode records that have no vectors yet, in every scope, and count them."""
    return {"encoded": caller.memory.catch_up(most=most)}


@router.get("/activity")
def get_activity(caller: Reader, since: str | None = None, until: str | None = None) -> activity.Activity:
    """How many records were said each day, week, month or year."""
    return activity.histogram(caller.memory.engine, caller.scope, since, until)


@router.get("/trace")
def list_trace(
    caller: Reader,
    kind: Annotated[
        Literal["context", "action", "recall"] | None, Query(description="Turns, tool calls, searches.")
    ] = None,
    session: str | None = None,
    limit: Limit = 20,
    cursor: Cursor = 0,
) -> Page[Turn]:
    """What was asked or injected, newest first, and whether each item was used."""
    memory = caller.memory
    logged = memory.trace.queries(scope=caller.scope, kind=kind, session=session, limit=limit + 1, offset=cursor)
    texts = census.openings(memory.engine.store, caller.scope, [item.id for one in logged for item in one.items])
    turns = [
        Turn(**vars(one), texts={item.id: texts[item.id] for item in one.items if item.id in texts}) for one in logged
    ]
    return page_of(turns, limit, cursor)


@router.get("/trace/shares")
def shares(caller: Reader, since: str | None = None) -> Shares:
    """How much of what was surfaced was used, consulted or ignored."""
    return caller.memory.trace.shares(scope=caller.scope, since=since)


def _bytes(location: str) -> int | None:
    try:
        return Path(location).stat().st_size
    except OSError:
        return None
