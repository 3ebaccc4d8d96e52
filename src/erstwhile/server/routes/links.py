"""Replacements, disputes and causes."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from erstwhile.knowledge.causes import Tie, causes_of
from erstwhile.knowledge.consolidation import Consolidation
from erstwhile.knowledge.links import Link
from erstwhile.server.caller import Body, Caller, Cursor, Limit, Now, Reader, Writer
from erstwhile.server.paging import Page, page_of
from erstwhile.types import Record

router = APIRouter(tags=["links"])


class Replacement(Body):
    """The ids of two records in one scope."""

    old: str
    new: str


@dataclass(frozen=True)
class Causes:
    """What led to an event, what depended on it, and what followed it but had another cause too."""

    event: Record
    causes: list[Tie]
    depended: list[Tie]
    survives: list[Tie]


@router.get("/links")
def list_links(
    caller: Reader,
    kind: Literal["supersedes", "disputes", "caused_by"] | None = None,
    basis: Literal["stated", "noticed"] | None = None,
    review: Annotated[
        Literal["open", "confirmed", "undone"] | None,
        Query(description="`open`: those that nobody has looked at."),
    ] = None,
    limit: Limit = 50,
    cursor: Cursor = 0,
) -> Page[Link]:
    """Links between records, newest first."""
    listed = partial(caller.memory.links.list, scope=caller.scope, kind=kind, basis=basis, limit=limit + 1)
    if review != "open":
        return caller.shown(page_of(listed(review=review, offset=cursor), limit, cursor))
    found: list[Link] = []
    while links := listed(offset=cursor):
        for link in links:
            if link.review is None:
                if len(found) == limit:
                    return caller.shown(Page(found, str(cursor)))
                found.append(link)
            cursor += 1
    return caller.shown(Page(found, None))


@router.post("/links", status_code=201)
def supersede(caller: Writer, body: Replacement) -> Link:
    """State that one record replaces another."""
    caller.must_control(body.old, "old")
    caller.must_control(body.new, "new")
    return caller.shown(caller.memory.links.supersede(body.old, body.new, scope=caller.scope_of(body)))


@router.post("/links/{id}/confirm")
def confirm(caller: Writer, id: str) -> Link:
    """Vouch for a link, or bring back one that was undone."""
    _must_control_ends(caller, id)
    return caller.shown(caller.memory.links.confirm(id, scope=caller.scope))


@router.post("/links/{id}/undo")
def undo(caller: Writer, id: str) -> Link:
    """Make a link count for nothing. It is never noticed again."""
    _must_control_ends(caller, id)
    return caller.shown(caller.memory.links.undo(id, scope=caller.scope))


@router.get("/records/{id}/versions")
def versions(caller: Reader, id: str, now: Now = None) -> list[Record]:
    """A record with all that it replaced and that replaced it, earliest first."""
    return caller.shown(caller.memory.links.versions(id, scope=caller.scope, now=now))


@router.get("/records/{id}/causes")
def causes(caller: Reader, id: str, now: Now = None) -> Causes:
    """What led to the event in a record, and what followed from it."""
    after = caller.memory.what_if(id, scope=caller.scope, now=now)
    before = causes_of(caller.memory.engine, id, scope=caller.scope, now=now)
    return caller.shown(Causes(after.event, before, after.depended, after.survives))


@router.post("/consolidate")
def consolidate(caller: Writer, budget: Annotated[int | None, Query(ge=0, le=10**6)] = None) -> Consolidation:
    """Notice what new records replace, in every scope, judging at most `budget` pairs."""
    return caller.memory.consolidate(budget=budget)


def _must_control_ends(caller: Caller, id: str) -> None:
    """A link's id starts with the ids of its two records."""
    for end in id.split("-")[:2]:
        caller.must_control(end)
