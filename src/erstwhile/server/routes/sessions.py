"""Conversations, and the operator's rules."""

from typing import Annotated

from fastapi import APIRouter, Query

from erstwhile.knowledge.rules import Rule
from erstwhile.recall.sessions import Change, Session
from erstwhile.server.caller import Limit, Now, Reader

router = APIRouter(tags=["conversations"])
_FILE = Query(description="A path, the end of one, or a folder.")


@router.get("/sessions")
def sessions(
    caller: Reader,
    since: str | None = None,
    until: str | None = None,
    file: Annotated[str | None, _FILE] = None,
    limit: Limit = 20,
    now: Now = None,
) -> list[Session]:
    """Conversations, newest first: what was asked, what came of it, and what was left open."""
    between = (since, until) if since or until else None
    return caller.shown(caller.memory.sessions(scope=caller.scope, between=between, file=file, limit=limit, now=now))


@router.get("/blame")
def blame(caller: Reader, file: Annotated[str, _FILE], limit: Limit = 20) -> list[Change]:
    """The exchanges that changed a file, newest first, each with the request that says why."""
    return caller.shown(caller.memory.blame(file, scope=caller.scope, limit=limit))


@router.get("/rules")
def rules(caller: Reader, now: Now = None) -> list[Rule]:
    """The operator's standing instructions and preferences that are in force."""
    return caller.shown(caller.memory.rules(scope=caller.scope, now=now))
