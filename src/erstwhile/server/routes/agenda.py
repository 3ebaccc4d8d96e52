"""Intentions, priorities, working state and the handover."""

from typing import Any

from fastapi import APIRouter

from erstwhile.agenda.handover import Handover
from erstwhile.agenda.priorities import Priority
from erstwhile.agenda.views import Intention
from erstwhile.agenda.work import WorkState
from erstwhile.server.caller import Body, Cursor, Limit, Names, Now, Reader, Writer
from erstwhile.server.paging import Page, page_of
from erstwhile.types import Source

router = APIRouter(tags=["agenda"])


class Declaration(Body):
    """Something that a source puts on the agenda."""

    text: str
    session: str | None = None
    source: Source | None = None


class Plan(Declaration):
    """The arguments of `Memory.intentions.add`. `due` may be words, such as "every Monday at 9"."""

    due: str | None = None
    on_event: str | None = None
    when: dict[str, Any] | None = None
    after: Names = None


class Event(Body):
    """Something that happened, such as `git_push`."""

    event: str


class Delay(Body):
    """A time, or words such as "tomorrow at 9"."""

    until: str


class Evidence(Body):
    """What shows that a priority is dealt with."""

    evidence: str


class Progress(Body):
    """The arguments of `Memory.work.save`. Each field is text or a list, and only those given change."""

    session: str
    goal: Any = None
    plan: Any = None
    in_progress: Any = None
    delegates: Any = None
    artifacts: Any = None
    done: Any = None
    source: Source | None = None


@router.get("/handover")
def handover(caller: Reader, now: Now = None, budget: int = 4000) -> Handover:
    """The open work as the next conversation will get it."""
    return caller.shown(caller.memory.handover(scope=caller.scope, now=now, budget=budget))


@router.get("/intentions")
def list_intentions(
    caller: Reader, due: bool = False, now: Now = None, limit: Limit = 50, cursor: Cursor = 0
) -> Page[Intention]:
    """Open intentions, most urgent first, or with `due` only those that have come due."""
    listed = caller.memory.intentions.due if due else caller.memory.intentions.open
    return caller.shown(page_of(listed(now, scope=caller.scope)[cursor:], limit, cursor))


@router.post("/intentions", status_code=201)
def add_intention(caller: Writer, body: Plan) -> Intention:
    """Remember to do something when a time, an event or a state comes."""
    scope, source = caller.scope_of(body), caller.source(body.source)
    return caller.memory.intentions.add(**body.arguments("source"), scope=scope, source=source)


@router.post("/intentions/signal")
def signal(caller: Writer, body: Event) -> list[Intention]:
    """Say that an event happened, and get the intentions that were waiting for it."""
    return caller.shown(caller.memory.intentions.signal(body.event, scope=caller.scope_of(body)))


@router.post("/intentions/tick")
def tick(caller: Writer) -> list[Intention]:
    """Take the fires that have come. Each goes to one caller, once."""
    return caller.shown(caller.memory.intentions.tick(scope=caller.scope))


@router.post("/intentions/{id}/complete")
def complete(caller: Writer, id: str, final: bool = False) -> Intention:
    """Mark it done. A recurring one comes again, unless `final`."""
    return caller.shown(caller.memory.intentions.complete(id, scope=caller.scope, final=final))


@router.post("/intentions/{id}/cancel")
def cancel(caller: Writer, id: str) -> Intention:
    """End it."""
    return caller.shown(caller.memory.intentions.cancel(id, scope=caller.scope))


@router.post("/intentions/{id}/reopen")
def reopen(caller: Writer, id: str) -> Intention:
    """Open one that was completed or cancelled, or has lapsed."""
    return caller.shown(caller.memory.intentions.reopen(id, scope=caller.scope))


@router.post("/intentions/{id}/snooze")
def snooze(caller: Writer, id: str, body: Delay) -> Intention:
    """Put it off."""
    return caller.shown(caller.memory.intentions.snooze(id, body.until, scope=caller.scope_of(body)))


@router.get("/priorities")
def list_priorities(caller: Reader, now: Now = None, limit: Limit = 50, cursor: Cursor = 0) -> Page[Priority]:
    """The open priorities, the operator's first."""
    return page_of(caller.memory.priorities.open(scope=caller.scope, now=now)[cursor:], limit, cursor)


@router.post("/priorities", status_code=201)
def pin(caller: Writer, body: Declaration) -> Priority:
    """Keep something in view until it is closed with evidence."""
    scope, source = caller.scope_of(body), caller.source(body.source)
    return caller.memory.priorities.pin(body.text, session=body.session, scope=scope, source=source)


@router.post("/priorities/{id}/close")
def close(caller: Writer, id: str, body: Evidence) -> Priority:
    """Close a priority."""
    operator = caller.grant.highest_source is Source.OPERATOR
    source = Source.OPERATOR if operator else caller.source()
    return caller.memory.priorities.close(id, body.evidence, scope=caller.scope_of(body), source=source)


@router.get("/work")
def list_work(caller: Reader, session: str | None = None, now: Now = None, limit: Limit = 10) -> list[WorkState]:
    """The latest working state of each of the last sessions to have saved one."""
    return caller.shown(caller.memory.work.latest(session=session, scope=caller.scope, now=now, limit=limit))


@router.post("/work")
def save_work(caller: Writer, body: Progress) -> WorkState | None:
    """Save what a session is in the middle of."""
    scope, source = caller.scope_of(body), caller.source(body.source)
    return caller.shown(caller.memory.work.save(**body.arguments("source"), scope=scope, source=source))
