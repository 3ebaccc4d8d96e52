"""Keyed facts. A key may hold any character, so it goes in the query and not in the path."""

from typing import Any

from fastapi import APIRouter

from erstwhile.errors import NotFoundError
from erstwhile.knowledge.facts import Fact
from erstwhile.server.caller import Body, Cursor, Limit, Now, Reader, Writer
from erstwhile.server.paging import Page, page_of
from erstwhile.types import Source

router = APIRouter(tags=["facts"])


class Claim(Body):
    """The arguments of `Memory.facts.set`."""

    key: str
    value: Any
    valid_from: str | None = None
    valid_to: str | None = None
    at: str | None = None
    source: Source | None = None


@router.post("/facts", status_code=201)
def set_fact(caller: Writer, body: Claim) -> Fact:
    """Claim a value for a key. Against a stronger source it is kept as `disputed`."""
    scope, source = caller.scope_of(body), caller.source(body.source)
    return caller.shown(caller.memory.facts.set(**body.arguments("source"), scope=scope, source=source))


@router.get("/facts")
def list_facts(
    caller: Reader,
    as_of: str | None = None,
    now: Now = None,
    disputed: bool = False,
    limit: Limit = 50,
    cursor: Cursor = 0,
) -> Page[Fact]:
    """The value of every key that has one, or only those that a weaker source disputes."""
    facts = caller.memory.facts.all(as_of=as_of, now=now, scope=caller.scope)
    return caller.shown(page_of([fact for fact in facts if fact.disputes or not disputed][cursor:], limit, cursor))


@router.get("/facts/value")
def get_fact(caller: Reader, key: str, as_of: str | None = None, now: Now = None) -> Fact:
    """The value that held at `as_of`, going by what had been said by `now`."""
    if fact := caller.memory.facts.get(key, as_of=as_of, now=now, scope=caller.scope):
        return caller.shown(fact)
    raise NotFoundError("key", f"{key!r:.80} has no value at that time")


@router.get("/facts/history")
def fact_history(caller: Reader, key: str, now: Now = None, limit: Limit = 50, cursor: Cursor = 0) -> Page[Fact]:
    """Every value claimed for a key, earliest first."""
    return caller.shown(page_of(caller.memory.facts.history(key, now=now, scope=caller.scope)[cursor:], limit, cursor))
