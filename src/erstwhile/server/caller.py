"""One request's view of the memory, held to its token's limits."""

import json
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, field_validator

from erstwhile.errors import InputError
from erstwhile.language.fields import choice
from erstwhile.memory import Memory
from erstwhile.server.failures import ForbiddenError
from erstwhile.server.tokens import Grant
from erstwhile.types import Record, Source

_Result = TypeVar("_Result")
MAX_DEPTH = 64
_DEEPEST_SENT = 100


@dataclass(frozen=True)
class Caller:
    """`memory` is bound to the token's scope. `scope` is that one, or one under it that the query named."""

    memory: Memory
    grant: Grant
    scope: str
    excerpt: int | None = None

    def scope_of(self, body: "Body") -> str:
        """The scope that a body names, else the query's."""
        return body.scope or self.scope

    def source(self, claimed: object = None, default: Source = Source.AGENT, field: str = "source") -> Source:
        """The source of a write: the one claimed if the token allows it, else the default as far as it does."""
        highest = self.grant.highest_source
        if claimed is None:
            return default if default.authority <= highest.authority else highest
        source = choice("source", claimed, Source)
        if source.authority > highest.authority:
            raise ForbiddenError(field, f"this token cannot write as {source}; its highest source is {highest}")
        return source

    def must_write(self) -> None:
        """Refuse a read-only token."""
        if self.grant.read_only:
            raise ForbiddenError("Authorization", "this token is read-only")

    def must_outrank(self, source: str, field: str) -> None:
        """Refuse to change what a stronger source said."""
        if Source(source).authority > self.grant.highest_source.authority:
            problem = f"it reaches a record from {source}, which outranks this token's {self.grant.highest_source}"
            raise ForbiddenError(field, problem)

    def must_control(self, id: str, field: str = "id") -> None:
        """`must_outrank`, for the source of a record."""
        self.must_outrank(self.memory.engine.require(id, self.scope, field).source, field)

    def shown(self, result: _Result) -> _Result:
        """A result that can be sent, with its records' texts cut to the length that was asked for."""
        return cast("_Result", _sendable(result, self.excerpt))


def _sendable(value: Any, length: int | None, depth: int = 0) -> Any:
    """The library keeps data nested deeper than pydantic will write, so the deepest part goes as JSON text."""
    if isinstance(value, dict | list | tuple):
        if depth > _DEEPEST_SENT:
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            return {name: _sendable(item, length, depth + 1) for name, item in value.items()}
        return type(value)(_sendable(item, length, depth + 1) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: _sendable(getattr(value, field.name), length) for field in fields(value)}
        if isinstance(value, Record) and length is not None and len(value.text) > length:
            parts["text"] = value.text[:length] + "…"
        return replace(value, **parts)
    return value


async def _reader(
    request: Request,
    scope: Annotated[str | None, Query(description="The token's scope, or one under it.")] = None,
    excerpt: Annotated[int | None, Query(ge=1, description="Cut longer records to this many characters.")] = None,
) -> Caller:
    grant: Grant = request.scope["grant"]
    memory = grant.bind(request.app.state.memory)
    return Caller(memory, grant, memory.engine.scope(scope), excerpt)


Reader = Annotated[Caller, Depends(_reader)]


async def _writer(caller: Reader) -> Caller:
    caller.must_write()
    return caller


Writer = Annotated[Caller, Depends(_writer)]
Now = Annotated[str | None, Query(description="Ask as if at this instant: later records do not exist.")]
Limit = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[int, Query(ge=0, le=10**9, description="The `next` of the page before.")]
Names = str | list[str] | None
Filter = dict[str, Any] | None


async def _where(
    where: Annotated[str | None, Query(description='A filter on `meta`, as JSON: `{"topic": "billing"}`.')] = None,
) -> Any:
    try:
        return None if where is None else json.loads(where)
    except (ValueError, RecursionError):
        raise InputError("where", f'{where!r:.80} is not JSON, such as {{"topic": "billing"}}') from None


QueryFilter = Annotated[Any, Depends(_where)]


class Body(BaseModel):
    """A request's JSON. A misspelt field is an error, since leaving it out could widen a read or a deletion."""

    model_config = ConfigDict(extra="forbid")

    scope: str | None = None

    @field_validator("*")
    @classmethod
    def _shallow(cls, value: Any) -> Any:
        """What is nested too deep could be stored, but not sent back as it came."""
        level = [value]
        for _ in range(MAX_DEPTH):
            nested = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
            if not (level := [item for items in nested for item in items]):
                return value
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")

    def arguments(self, *but: str) -> dict[str, Any]:
        """The fields as keyword arguments, without `scope`, which goes through `Caller.scope_of`."""
        return {name: value for name, value in self if name not in ("scope", *but)}
