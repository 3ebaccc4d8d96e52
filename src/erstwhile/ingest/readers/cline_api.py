"""Cline's `~/.cline/data/sessions/<id>/<id>.messages.json`, and a task's `api_conversation_history.json`."""

from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest.cline_steps import Steps
from erstwhile.ingest.files import beside
from erstwhile.ingest.json_items import Item, as_objects, as_text
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader
from erstwhile.ingest.readers import cline
from erstwhile.ingest.turns import Conversation, text_of
from erstwhile.ingest.workspaces import CompanionError, object_beside, objects_in

_BLOCKS = "text", "reasoning", "thinking"


def _is_sent(file: File, item: Item) -> bool:
    text = text_of(item.value.get("content"))
    is_wrapped = text.startswith('<user_input mode="') or (
        text.startswith("<task>") and "<environment_details>" in text
    )
    is_named = file.name.endswith(cline.SENT) or (file.name.endswith(".messages.json") and "agent" in item.parent)
    return "role" in item.value and (is_wrapped or is_named)


def _conversation(file: File, first: Item) -> Conversation | None:
    if not (name := as_text(first.parent.get("sessionId"))):
        return cline.task(file, first.value.get("ts"))
    about = object_beside(file, PurePath(file.name).name.replace(".messages.", "."))
    if first.parent.get("agent", "lead") != "lead" or about.get("is_subagent") or about.get("parent_session_id"):
        return None
    folder = as_text(about.get("cwd") or about.get("workspace_root"))
    return Conversation("cline", name, folder and file.project(folder, first.value.get("ts")), hooked=True)


def _read(file: File) -> Iterator[Found]:
    # What was shown has the words as they were typed, and their times.
    for shown in beside(file, "ui_messages.json"):
        if cline.is_shown(next(objects_in(shown), {})):
            if file.root:
                raise CompanionError(f"each {cline.SENT} is read with the ui_messages.json beside it")
            shown.project = file.project
            yield from cline.read(shown)
            file.waiting = shown.waiting
            return
    chat, steps = None, Steps()
    for item in Log(file).items():
        if isinstance(item, Problem):
            yield item
            continue
        if (chat := chat or _conversation(file, item)) is None:
            yield UNDERSTOOD
            return
        chat.origin, chat.at = item.origin, item.value.get("ts") or chat.at
        if any(block.get("type") not in _BLOCKS for block in as_objects(item.value.get("content")) if "text" in block):
            yield Problem(item.origin, "a text is in a block of no known type")
        if item.value.get("role") not in ("user", "assistant", "system", None):
            yield Problem(item.origin, "the role is neither 'user' nor 'assistant'")
        for step in steps.of(item.value):
            yield from cline.step_rows(chat, step)
    for call in steps.unfinished():
        file.waiting = file.growing
        yield from cline.step_rows(chat, call) if chat and not file.waiting else ()


READER = Reader(
    "Cline messages", lambda file: any(_is_sent(file, item) for item in file.sample), _read, live=True, by_program=True
)
