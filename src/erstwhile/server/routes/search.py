"""Questions."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AliasChoices, Field

from erstwhile.context.assembly import Context
from erstwhile.knowledge.answers import Answer
from erstwhile.recall.neighbourhood import Neighbour, Neighbourhood, recent_names
from erstwhile.recall.results import Recall
from erstwhile.server.caller import Body, Filter, Names, Now, Reader

router = APIRouter(tags=["search"])


class Question(Body):
    """The arguments of `Memory.recall`."""

    question: str
    k: int = 10
    now: str | None = None
    as_of: str | None = None
    between: list[str | None] | None = None
    speaker: Names = None
    source: Names = None
    kind: Names = None
    session: Names = None
    where: Filter = None
    paths: Names = None
    history: bool = True
    deep: bool = False


class Prompt(Body):
    """The arguments of `Memory.context`. `prompt` is text or a list of messages, and may also be named `messages`."""

    prompt: str | list[Any] = Field(validation_alias=AliasChoices("prompt", "messages"))
    session: str | None = None
    now: str | None = None
    budget: int = 1500
    where: Filter = None


@router.post("/recall")
def recall(caller: Reader, body: Question) -> Recall:
    """The records most likely to answer a question, with a verdict on whether any does."""
    return caller.shown(caller.memory.recall(**body.arguments(), scope=caller.scope_of(body)))


@router.post("/ask")
def ask(caller: Reader, body: Question) -> Answer:
    """An answer in words with citations, or a refusal. Without a language model it quotes."""
    return caller.shown(caller.memory.ask(**body.arguments(), scope=caller.scope_of(body)))


@router.post("/context")
def context(caller: Reader, body: Prompt) -> Context:
    """What an agent should be shown before it acts on a prompt. Text with a session needs a token that can write."""
    if body.session and isinstance(body.prompt, str):
        caller.must_write()  # what a session was shown is kept from it next time
    return caller.shown(caller.memory.context(**body.arguments(), scope=caller.scope_of(body)))


@router.get("/names")
def names(caller: Reader, now: Now = None) -> list[Neighbour]:
    """The commonest names in what was said last."""
    return recent_names(caller.memory.engine, scope=caller.scope, now=now)


@router.get("/neighbourhood")
def neighbourhood(
    caller: Reader, name: Annotated[str, Query(description="Matched as whole words.")], now: Now = None
) -> Neighbourhood:
    """The records that mention a name, and the other names in them."""
    return caller.shown(caller.memory.neighbourhood(name, scope=caller.scope, now=now))
