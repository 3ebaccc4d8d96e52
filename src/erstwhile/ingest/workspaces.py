"""What the readers of agents that spread a history over several files share."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from erstwhile.errors import FormatError
from erstwhile.ingest.files import READ_ERRORS, beside
from erstwhile.ingest.json_items import Item, Json, as_object, as_text
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import File


class CompanionError(FormatError):
    """The file is read along with another, and gives nothing by itself."""


def objects_in(file: File) -> Iterator[Json]:
    """The objects of a file that a history can do without, as far as it can be read."""
    with suppress(*READ_ERRORS):
        yield from (item.value for item in Log(file).items() if isinstance(item, Item))


def object_beside(file: File, relative: str) -> Json:
    """The first object in the files that `beside` finds, or an empty one."""
    return next((value for other in beside(file, relative) for value in objects_in(other)), {})


def path_of(uri: object) -> str:
    """The path in one of VS Code's URIs, which is a text or an object."""
    path = as_text(as_object(uri).get("fsPath") or as_object(uri).get("path"))
    path = path or unquote(re.sub(r"\A[\w+.-]+://[^/]*", "", as_text(uri)))
    return re.sub(r"\A/?([A-Za-z]):", lambda drive: f"{drive[1].upper()}:", path)


def workspace_folder(file: File, relative: str) -> str:
    """The folder that one of VS Code's `workspace.json` files names. For several, that of their `.code-workspace`."""
    workspace = object_beside(file, relative)
    return path_of(workspace.get("folder")) or path_of(workspace.get("workspace")).rpartition("/")[0]
