"""A Copilot CLI session from before its log of events, in `~/.copilot/history-session-state/`."""

from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest.json_items import Json, as_objects, as_text, inside, json_items
from erstwhile.ingest.reader import File, Found, Problem, Reader
from erstwhile.ingest.turns import Conversation

_SOURCES = {"user": "operator", "human": "operator", "copilot": "agent", "assistant": "agent"}


def _is_session(value: Json) -> bool:
    return {"timeline", "chatMessages"} <= value.keys() or {"history", "workspacePath"} <= value.keys()


def _read(file: File) -> Iterator[Found]:
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
            continue
        session = item.value
        chat = Conversation("copilot", as_text(session.get("sessionId")) or PurePath(file.name).stem, hooked=True)
        if folder := as_text(session.get("workspacePath")):
            chat.scope = file.project(folder, None)
        for number, turn in enumerate(as_objects(session.get("timeline") or session.get("history")), 1):
            chat.origin, chat.at = inside(item.origin, number), turn.get("timestamp") or turn.get("time") or chat.at
            if source := _SOURCES.get(as_text(turn.get("type") or turn.get("role"))):
                text = as_text(turn.get("text") or turn.get("content") or turn.get("result"))
                yield from chat.turn(source, text, ref="")


READER = Reader(
    "early Copilot CLI", lambda file: any(_is_session(item.value) for item in file.sample), _read, by_program=True
)
