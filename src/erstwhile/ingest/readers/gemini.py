"""Gemini CLI chats, as one object or as a log to replay: `~/.gemini/tmp/<project>/chats/session-*.json[l]`."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, json_items, parsed
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, scope_of_folder, text_of
from erstwhile.language.boilerplate import strip_injected

_NOT_TYPED = re.compile(
    r"<session_context>|<scratchpad>|<state_snapshot>|I ran the following shell command:|\?|/[\w:-]+(?:\s|\Z)"
)
_CANNED_REPLY = "Got it. Thanks for the additional context!"
_LISTED_FOLDER = re.compile(r"^ *- (/.+|[A-Za-z]:\\.+)$", re.MULTILINE)
_EXIT = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)


@dataclass
class _Message:
    origin: str
    at: object
    source: str
    text: str
    calls: list[tuple[str, str, Json, str | None]]


def _is_record(item: Item) -> bool:
    return any("sessionId" in one and ("projectHash" in one or "startTime" in one) for one in item[1:]) or (
        item.value.get("type") == "gemini"
    )


def _message(origin: str, record: Json) -> _Message:
    text = text_of(record.get("displayContent"), "") or text_of(record.get("content"), "")
    if record.get("type") == "gemini":
        calls = [
            (as_text(call.get("id")), as_text(call.get("name")), as_object(call.get("args")), _error(call))
            for call in as_objects(record.get("toolCalls"))
            if call.get("status") != "cancelled"
        ]
        return _Message(origin, record.get("timestamp"), "agent", "" if text == _CANNED_REPLY else text, calls)
    typed = record.get("type") == "user" and not _NOT_TYPED.match(strip_injected(text).lstrip())
    return _Message(origin, record.get("timestamp"), "operator", text if typed else "", [])


def _error(call: Json) -> str | None:
    for part in as_objects(call.get("result")):
        response = as_object(as_object(part.get("functionResponse")).get("response"))
        output = as_text(response.get("error") or response.get("output"))
        if response.get("error") or _EXIT.search(output):
            return output.removeprefix("Output: ")
    return as_text(call.get("resultDisplay")) if call.get("status") == "error" else None


class _Replay:
    """The messages that stand at the end of the log, and those that compression dropped from it."""

    def __init__(self) -> None:
        self.header: Json = {}
        self.messages: dict[str, _Message] = {}
        self.folders: list[str] = []
        self.understood = True
        self._copies: dict[str, str] = {}

    def apply(self, item: Item) -> None:
        record = item.value
        self.header = self.header or item.parent or (record if "sessionId" in record else {})
        if "$rewindTo" in record:
            target = as_text(record["$rewindTo"])
            target = self._copies.get(target, target)
            while target in self.messages:
                self.messages.popitem()
        elif "$set" in record:
            self._snapshot(item.origin, as_objects(as_object(record["$set"]).get("messages")))
        elif "type" in record:
            self.understood &= record["type"] in ("user", "gemini", "info", "error", "warning") and "content" in record
            self.messages[as_text(record.get("id")) or item.origin] = _message(item.origin, record)

    def _snapshot(self, origin: str, records: list[Json]) -> None:
        """A snapshot copies turns under new ids: take only what has not been seen."""
        known = {(one.source, one.text.strip()): name for name, one in self.messages.items()} if records else {}
        for record in records:
            name, message = as_text(record.get("id")), _message(origin, record)
            if not self.folders:
                self.folders = _LISTED_FOLDER.findall(text_of(record.get("content")))
            if name in self.messages or not message.text:
                continue
            if original := known.get((message.source, message.text.strip())):
                self._copies[name] = original
            else:
                self.messages[name] = message


def _scope(file: File, replay: _Replay) -> str:
    """The chat names its folder only by a hash, so try the folders that Gemini has noted."""
    folders = list(replay.folders)
    for parent in file.path.parents[:5] if file.path else ():
        with suppress(OSError, ValueError):
            folders.append((parent / ".project_root").read_text("utf-8").strip())
        with suppress(OSError, ValueError):
            known = as_object(parsed((parent / "projects.json").read_text("utf-8-sig")))
            folders += as_object(known.get("projects", known))
    wanted = as_text(replay.header.get("projectHash"))
    for folder in folders:
        if hashlib.sha256(folder.encode("utf-8", "replace")).hexdigest() == wanted:
            return scope_of_folder(folder)
    if replay.folders:
        return scope_of_folder(replay.folders[0])
    return f"gemini/{wanted[:6]}" if wanted.isalnum() else "gemini"


def _rows(chat: Conversation, name: str, message: _Message) -> Iterator[Row]:
    chat.origin, chat.at = message.origin, message.at or chat.at
    yield from chat.turn(message.source, message.text, ref="" if name == message.origin else name)
    for call_id, tool, arguments, error in message.calls:
        chat.call(call_id or name, tool, arguments)
        yield from chat.result(call_id or name, error)


def _read(file: File) -> Iterator[Found]:
    replay = _Replay()
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
        else:
            replay.apply(item)
    header = replay.header
    chat = Conversation("gemini", as_text(header.get("sessionId")), _scope(file, replay), header.get("startTime"))
    chat.hooked = True
    if header.get("kind") != "subagent":
        for name, message in replay.messages.items():
            yield from _rows(chat, name, message)
    if replay.understood:
        yield UNDERSTOOD


READER = Reader("Gemini CLI", lambda file: any(map(_is_record, file.sample)), _read, live=True)
