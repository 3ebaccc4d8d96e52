"""Turn failures into replies that name the field."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from erstwhile.errors import ErstwhileError, InputError, NotFoundError, ScopeError


class ForbiddenError(InputError):
    """The token does not allow this."""


@dataclass(frozen=True)
class Failure:
    """The body of every reply that is not a success. `field` is null where the request was not at fault."""

    error: str
    field: str | None


def refusal(status: int, field: str | None, problem: str, headers: Mapping[str, str] | None = None) -> Response:
    """A failure as a reply. It is ASCII, since the text may echo anything."""
    body = {"error": f"{field}: {problem}" if field else problem, "field": field}
    return Response(json.dumps(body), status, headers, "application/json")


def install(app: FastAPI) -> None:
    """Answer every expected failure with a `Failure`."""
    for kind in (ErstwhileError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> Response:
    if isinstance(error, InputError):
        forbidden = isinstance(error, ForbiddenError | ScopeError)
        status = 403 if forbidden else 404 if isinstance(error, NotFoundError) else 422
        return refusal(status, error.field, error.problem)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place, *path = first["loc"]
        if first["type"] == "json_invalid" or not path:
            return refusal(422, place, "expected a JSON object, sent as application/json")
        in_a_row = len(path) > 2 and isinstance(path[1], int)  # any other tail only names a type that was tried
        return refusal(422, "{}[{}].{:.80}".format(*path) if in_a_row else f"{path[0]!s:.80}", first["msg"])
    if isinstance(error, HTTPException):
        field = {400: "body", 404: "path", 405: "method"}.get(error.status_code)
        return refusal(error.status_code, field, error.detail, error.headers)
    return refusal(503, None, str(error))
