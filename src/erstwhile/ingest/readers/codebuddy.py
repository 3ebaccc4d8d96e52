"""CodeBuddy's messages are refused: as a list of messages, each would be stored as the JSON that wraps its words."""

from typing import NoReturn

from erstwhile.errors import FormatError
from erstwhile.ingest.json_items import Json, as_text
from erstwhile.ingest.reader import File, Reader


def _is_message(value: Json) -> bool:
    return {"role", "extra"} <= value.keys() and as_text(value.get("message")).startswith('{"role"')


def _read(_: File) -> NoReturn:
    raise FormatError("it is a message of CodeBuddy, whose history is not read")


READER = Reader("CodeBuddy", lambda file: any(_is_message(item.value) for item in file.sample), _read, by_program=True)
