"""Gemini CLI chats, as one object or as a log to replay: `~/.gemini/tmp/<project>/chats/session-*.json[l]`."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from erstwhile.ingest.calls import Result, from_gemini, result
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, parsed
from erstwhile.ingest.log import Log, Place
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, LiveConversation, text_of
from erstwhile.ingest.typed import typed
from erstwhile.language.boilerplate import strip_injected

_RECAP = re.compile(r"<scratchpad>|<state_snapshot>")
_NOT_TYPED = re.compile(rf"<session_context>|{_RECAP.pattern}|\?|/[\w:-]+(?:\s|\Z)")
_PLAN_REFUSED = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at", re.DOTALL)
_CANNED_REPLY = "Got it. Thanks for the additional context!"
_LISTED_FOLDER = re.compile(r"^ *- (/.+|[A-Za-z]:\\.+)$", re.MULTILINE)
_RUNNING = ("validating", "scheduled", "awaiting_approval", "executing")


@dataclass
class _Message:
    origin: str
    at: object
    source: str
    text: str
    calls: list[tuple[str, str, Json, Result]]
    running: bool = False
    is_recap: bool = False

    @property
    def words(self) -> tuple[str, str]:
        """What a copy has in common with it."""
        return self.source, strip_injected(self.text).strip()


def _is_record(item: Item) -> bool:
    if "chatMessages" in item.value:  # Copilot CLI gave its sessions a `startTime` too
        return False
    return any("sessionId" in one and ("projectHash" in one or "startTime" in one) for one in item[1:]) or (
        item.value.get("type") == "gemini"
    )


def _message(origin: str, record: Json) -> _Message:
    text = text_of(record.get("displayContent"), "") or text_of(record.get("content"), "")
    if record.get("type") == "gemini":
        calls = [
            (as_text(call.get("id")), as_text(call.get("name")), as_object(call.get("args")), _ended(call))
            for call in as_objects(record.get("toolCalls"))
            if call.get("status") != "cancelled"
        ]
        running = any(call.get("status") in _RUNNING for call in as_objects(record.get("toolCalls")))
        return _Message(origin, record.get("timestamp"), "agent", "" if text == _CANNED_REPLY else text, calls, running)
    start = strip_injected(text).lstrip()
    own = typed(text) if record.get("type") == "user" and not _NOT_TYPED.match(start) else ""
    return _Message(origin, record.get("timestamp"), "operator", own, [], is_recap=bool(_RECAP.match(start)))


def _ended(call: Json) -> Result:
    responses = [
        as_object(as_object(one.get("functionResponse")).get("response")) for one in as_objects(call.get("result"))
    ]
    ended = from_gemini("\n".join(as_text(one.get("error") or one.get("output")) for one in responses))
    if not ended.failed and (call.get("status") == "error" or any(one.get("error") for one in responses)):
        return result(ended.output or as_text(call.get("resultDisplay")), failed=True)
    return ended


def _answers(tool: str, arguments: Json, output: str) -> Iterator[tuple[str, str]]:
    """The questions that a call put to the operator, with the answers."""
    if tool == "ask_user":
        answers = as_object(as_object(parsed(output)).get("answers"))
        for place, question in enumerate(as_objects(arguments.get("questions"))):
            yield as_text(question.get("question")), as_text(answers.get(str(place)))
    elif tool == "exit_plan_mode" and (refused := _PLAN_REFUSED.match(output)):
        yield "", refused[1]


class _Replay:
    """The messages that stand at the end of the log, and those that compression dropped from it."""

    def __init__(self, log: Log) -> None:
        self.header: Json = {}
        self.messages: dict[str, _Message] = {}
        self.folders: list[str] = []
        self.understood: bool = log.state.get("understood", True)
        self.problems: list[Problem] = []
        self.starts: dict[str, Place] = {}
        """The first lines of those messages after which nothing earlier was changed."""
        self.looks_back = False
        """Whether a line may refer to a message from before this reading's start."""
        self._log = log
        self._copies: dict[str, str] = {}
        self._unsettled: list[str] = []
        """The messages since the last `$set`. One follows each message that is said, but none follows a copy."""
        for kept in log.kept():
            self._describe(kept)
        for item in log.items():
            if isinstance(item, Problem):
                self.problems.append(item)
            else:
                self._describe(item)
                self._apply(item)

    def _describe(self, item: Item) -> None:
        """Note the header and the project's folders, the first time that they come up."""
        record = item.value
        if not self.header and (header := item.parent or (record if "sessionId" in record else {})):
            self.header = header
            self._log.keep("header")
        for message in as_objects(as_object(record.get("$set")).get("messages")):
            if not self.folders and (folders := _LISTED_FOLDER.findall(text_of(message.get("content")))):
                self.folders = folders
                self._log.keep("folders")

    def _apply(self, item: Item) -> None:
        record = item.value
        if "$rewindTo" in record:
            self._look_back()
            target = as_text(record["$rewindTo"])
            target = self._copies.get(target, target)
            while target in self.messages:
                self.messages.popitem()
        elif removed := as_object(record.get("$patch")).get("removeIds"):
            self._look_back()
            self._compressed(set(map(as_text, removed)) if isinstance(removed, list) else set())
        elif "$set" in record:
            self._unsettled.clear()
            if records := as_objects(as_object(record["$set"]).get("messages")):
                self._look_back()
                self._snapshot(item.origin, records)
        elif "type" in record:
            self.understood &= record["type"] in ("user", "gemini", "info", "error", "warning") and "content" in record
            name = as_text(record.get("id")) or item.origin
            if name in self.messages:
                while self.starts and next(reversed(self.starts)) != name:
                    self.starts.popitem()
            elif self._log.came_before(name):
                self._look_back()
            elif self._log.place and self.header:
                self.starts[name] = self._log.place
            self._unsettled += [name] * (name not in self.messages)
            self.messages[name] = _message(item.origin, record)

    def _look_back(self) -> None:
        self.looks_back = True
        self.starts.clear()

    def _compressed(self, removed: set[str]) -> None:
        """Compression writes a recap and copies of the last turns, and removes the originals. Keep those instead."""
        known = {one.words: name for name, one in self.messages.items() if name in removed}
        after_recap = False
        for name in self._unsettled:
            if name in self.messages and name not in removed:
                message = self.messages[name]
                after_recap |= message.is_recap
                if original := message.text and known.get(message.words):
                    self._copies[name] = original
                if after_recap or original:
                    message.text = ""
        self._unsettled.clear()

    def _snapshot(self, origin: str, records: list[Json]) -> None:
        """A snapshot copies turns under new ids: take only what has not been seen."""
        known = {one.words: name for name, one in self.messages.items()}
        for record in records:
            name, message = as_text(record.get("id")), _message(origin, record)
            if name in self.messages or not message.text:
                continue
            if original := known.get(message.words):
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
            return file.project(folder, replay.header.get("startTime"))
    if replay.folders:
        return file.project(replay.folders[0], replay.header.get("startTime"))
    return f"gemini/{wanted[:6]}" if wanted.isalnum() else "gemini"


def _rows(chat: Conversation, name: str, message: _Message) -> Iterator[Row]:
    chat.origin, chat.at = message.origin, message.at or chat.at
    yield from chat.turn(message.source, message.text, ref="" if name == message.origin else name)
    for call_id, tool, arguments, ended in message.calls:
        chat.call(call_id or name, tool, arguments)
        yield from chat.result(call_id or name, ended)
        for question, answer in _answers(tool, arguments, ended.output):
            yield from chat.answer(call_id or name, question, answer)


def _read(file: File) -> Iterator[Found]:
    replay = _Replay(log := Log(file))
    if file.start and replay.looks_back:
        file.start = None
        replay = _Replay(log := Log(file))
    return log.finish(_found(file, log, replay))


def _found(file: File, log: Log, replay: _Replay) -> Iterator[Found]:
    yield from replay.problems
    header, chat = replay.header, LiveConversation("gemini", log)
    chat.session, chat.scope, chat.at = as_text(header.get("sessionId")), _scope(file, replay), header.get("startTime")
    chat.resume()
    for name, message in replay.messages.items():
        chat.pause(replay.starts.get(name), understood=replay.understood)
        log.count(name)
        if message.running and file.growing and name == next(reversed(replay.messages)):
            file.waiting, message.calls = True, []  # it will be written again with their results
        if header.get("kind") != "subagent":
            yield from _rows(chat, name, message)
    if replay.understood:
        yield UNDERSTOOD


READER = Reader("Gemini CLI", lambda file: any(map(_is_record, file.sample)), _read, live=True, by_program=True)
