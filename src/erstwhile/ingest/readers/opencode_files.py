"""OpenCode before its database: `storage/message/<session>/<message>.json`, with `part/<message>/` and `session/`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath

from erstwhile.ingest.files import READ_ERRORS, beside, reason_of
from erstwhile.ingest.json_items import Json, as_object, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Note, Problem, Reader
from erstwhile.ingest.readers.opencode import folder_of, message_rows
from erstwhile.ingest.turns import Conversation
from erstwhile.ingest.workspaces import CompanionError, object_beside, objects_in


def _is_message(value: Json) -> bool:
    return {"sessionID", "role"} <= value.keys() and value.keys().isdisjoint(("text", "content", "message"))


def _recognises(file: File) -> bool:
    if len(file.sample) != 1:
        return False
    value, folders = file.sample[0].value, PurePath(file.name).parts
    is_part = "type" in value and ("messageID" in value or ("part" in folders[-4:-2] and folders[-2].startswith("msg")))
    is_session = as_text(value.get("id")).startswith("ses_") and "created" in as_object(value.get("time"))
    return _is_message(value) or is_part or is_session


def _read(file: File) -> Iterator[Found]:
    message = next(objects_in(file), {})
    if not _is_message(message):
        raise CompanionError("OpenCode's parts and sessions are read with their messages, in the folder 'message'")
    path = PurePath(file.name)
    name, held_in = path.stem, path.parent.name
    session = object_beside(file, f"../../session/*/{held_in}.json") or object_beside(
        file, f"../../info/{held_in}.json"
    )
    parts, files = [], [*beside(file, f"../../part/{name}/*"), *beside(file, f"../../part/{held_in}/{name}/*")]
    for other in (one for one in files if one.suffix == ".json"):
        try:
            for item in json_items(other):
                if isinstance(item, Problem):
                    yield item
                else:
                    parts.append({"id": f"{name}/{PurePath(other.name).stem}"} | item.value)
        except READ_ERRORS as error:
            yield Problem(other.name, reason_of(error))
    if not files:
        file.waiting = file.growing
        yield Note(file.name, f"an OpenCode message has its words in part/{name}, which is missing or empty")
    if not session.get("parentID"):
        # Each message is read alone, so it is known by its id and not, as a hook knows it, by counting repeats.
        chat = Conversation("opencode", as_text(message.get("sessionID")) or held_in, origin=file.name)
        siblings = (value for other in islice(beside(file, "*"), 4) for value in objects_in(other))
        if folder := folder_of(session, [message]) or folder_of({}, siblings):
            chat.scope = file.project(folder, as_object(message.get("time")).get("created"))
        yield from message_rows(file, chat, message, parts)
    yield UNDERSTOOD


READER = Reader("OpenCode files", _recognises, _read, by_program=True)
