"""A scope's export as a download."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import Literal, TextIO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from erstwhile.errors import StoreError
from erstwhile.server.caller import QueryFilter, Reader
from erstwhile.upkeep.export import export_to

router = APIRouter(tags=["records"])

_FILES = {"jsonl": ("application/x-ndjson", "memory.jsonl"), "markdown": ("text/markdown", "memory.md")}
_CHUNK = 2**16


@router.get("/export", response_class=StreamingResponse)
def export(caller: Reader, where: QueryFilter, format: Literal["jsonl", "markdown"] = "jsonl") -> StreamingResponse:
    """What is at or under the scope, as `jsonl`, which `ingest` reads, or as `markdown`."""
    # Written whole first, to a file with no name: a slow client holds no transaction, and a failure has its status.
    try:
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline="\n"))
            export_to(caller.memory.engine, file, format=format, scope=caller.scope, where=where)
            file.seek(0)
            stack.pop_all()
    except OSError as error:
        raise StoreError(f"the export could not be written to a temporary file: {error.strerror}") from error
    media_type, name = _FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(_chunks(file), headers=headers, media_type=media_type)


def _chunks(file: TextIO) -> Iterator[str]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk
