"""Who a person is, and their say in it. An `id` is an item's, or that of a whole record."""

from typing import Annotated

from fastapi import APIRouter, Depends

from erstwhile.context.profile import Profile
from erstwhile.server.caller import Body, Caller, Now, Reader, Writer
from erstwhile.server.failures import ForbiddenError
from erstwhile.server.routes.records import Correction
from erstwhile.types import Record, Source

router = APIRouter(tags=["profile"])


async def _person(caller: Writer) -> Caller:
    """A choice holds wherever the same thing was said, so it is not enough to outrank the record that is named."""
    if caller.grant.highest_source is not Source.OPERATOR:
        raise ForbiddenError("Authorization", "only a token whose highest source is operator can change the profile")
    return caller


Person = Annotated[Caller, Depends(_person)]


@router.get("/profile")
def get_profile(caller: Reader, budget: int = 800, now: Now = None) -> Profile:
    """The lasting facts and standing rules that still hold, the weightiest first, in `budget` characters."""
    return caller.shown(caller.memory.profile(scope=caller.scope, budget=budget, now=now))


@router.post("/profile/{id}/pin", status_code=204)
def pin_item(caller: Person, id: str, body: Body | None = None) -> None:
    """Put an item first."""
    caller.memory.profile.pin(id, scope=caller.scope_of(body or Body()))


@router.post("/profile/{id}/unpin", status_code=204)
def unpin_item(caller: Person, id: str, body: Body | None = None) -> None:
    """Keep an item at its own weight. This also brings back what was dropped."""
    caller.memory.profile.unpin(id, scope=caller.scope_of(body or Body()))


@router.post("/profile/{id}/drop", status_code=204)
def drop_item(caller: Person, id: str, body: Body | None = None) -> None:
    """Leave an item out of the profile. Its record stays."""
    caller.memory.profile.drop(id, scope=caller.scope_of(body or Body()))


@router.post("/profile/{id}/correct")
def correct_item(caller: Person, id: str, body: Correction) -> Record:
    """Put other words in the place of an item's, and get the corrected record."""
    return caller.shown(caller.memory.profile.correct(id, body.text, scope=caller.scope_of(body)))
