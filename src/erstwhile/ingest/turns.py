"""What the readers of conversations share: turns and tool activity as rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from erstwhile.ingest import calls
from erstwhile.ingest.drafting import FORGOTTEN_WITH
from erstwhile.ingest.json_items import Json, as_object, as_text
from erstwhile.ingest.keys import NOTHING, Occurrences, key, worded_turn_key, wording
from erstwhile.ingest.log import Log, Place
from erstwhile.ingest.reader import File, Row
from erstwhile.language.boilerplate import strip_injected

SPEAKERS = {"operator": "user", "agent": "assistant", "tool": "tool"}
MID_TURN = "picker"
"""In `meta`: said at a tool's prompt, which does not end the agent's turn."""

_LINES_BETWEEN_PAUSES = 100


def text_of(content: object, separator: str = "\n\n") -> str:
    """The spoken text of a message's content, which is a string or a list of blocks."""
    if not isinstance(content, list):
        return as_text(content)
    pieces = (block if isinstance(block, str) else _spoken(as_object(block)) for block in content)
    return separator.join(filter(None, pieces))


def _spoken(block: Json) -> str:
    kind = as_text(block.get("type")).lower()
    is_speech = kind in ("", "text", "input_text", "output_text") and not block.get("thought")
    text = block.get("text")
    return as_text(as_object(text).get("value", text)) if is_speech else ""


@dataclass
class Conversation:
    """Makes the rows of one conversation. A reader keeps `session`, `scope`, `at` and `origin` up to date."""

    vendor: str
    session: str = ""
    scope: str = ""
    at: Any = None
    origin: str = ""
    meta: Json = field(default_factory=dict)
    hooked: bool = False
    """Hooks may have captured these turns live."""
    count: Callable[..., int] = field(default_factory=lambda: Occurrences().count)
    _calls: dict[str, tuple[calls.Call, Row]] = field(default_factory=dict)
    _last_keys: list[str] = field(default_factory=list)
    _calls_left_behind: int = 0
    _changed: set[str] = field(default_factory=set)

    def turn(self, source: str, text: str, *, ref: str, identity: object = None) -> Iterator[Row]:
        """The row for something said, unless none of it may be stored.

        `identity` is what a fork or a later export keeps of the turn, if that is more than its `ref`.
        """
        words = wording(text)
        if words == NOTHING:
            return
        self._changed.clear()
        occurrence = self.count(self.session, source, words)
        keys = [key(self.vendor, ref, identity, words)] if ref or identity else []
        if self.hooked or not keys:
            keys.append(worded_turn_key(self.session, source, words, occurrence))
        # Where a format gives turns neither ids nor times, this keeps a repeat from passing as the same write.
        if not ref and (repeats := self.count(self.session, words)):
            ref = f"repeat-{repeats}"
        self._last_keys = list(keys)
        yield self.row(source, strip_injected(text), keys, ref)

    def answer(self, call_id: str, question: str, answer: str) -> Iterator[Row]:
        """The rows for what the operator typed or picked at a tool's prompt, after its `question` if it has one."""
        for source, text in (("agent", question), ("operator", answer)) if wording(answer) != NOTHING else ():
            if (words := wording(text)) != NOTHING:
                own = key(self.vendor, call_id, wording(question), source, words)
                yield self.row(source, strip_injected(text), [own], own) | {"meta": self.meta | {MID_TURN: True}}

    def attachment(self, text: str, ref: str) -> Iterator[Row]:
        """The row for pasted text, which is kept, but not as the operator's words."""
        if (words := wording(text)) != NOTHING:
            yield self.row("external", text, [key(self.vendor, ref or self.session, "pasted", words)]) | {"kind": "doc"}

    def tool(self, call_id: str) -> str:
        """The name of the tool in a call that awaits its result, or else nothing."""
        return self._calls[call_id][0].tool if call_id in self._calls else ""

    def within(self, ref: str) -> str | None:
        """The `identity` of an exported turn: a UUID holds in chats branched from this one, a short id does not."""
        return None if len(ref) >= 32 or not ref else self.session

    def call(self, call_id: str, name: str, arguments: Json) -> None:
        """Note a tool call. Its rows are made when the result comes."""
        if "erstwhile" not in name.lower():
            call_id = call_id or key(self.session, self.at, len(self._calls) + self._calls_left_behind)
            self._calls[call_id] = calls.read(name, arguments), self.row("tool", "", [], call_id)

    def unnamed_call(self, name: str, arguments: Json) -> str:
        """Note a call that has no id, and return one that any other copy of the conversation gives it too."""
        brief = calls.read(name, arguments).brief
        self.call(call_id := key(self.session, brief, self.count("call", brief)), name, arguments)
        return call_id

    def result(self, call_id: str, ended: calls.Result | None = None) -> Iterator[Row]:
        """The rows for a call. Without `ended`, how it went is not known."""
        if call_id not in self._calls:
            return
        call, row = self._calls.pop(call_id)
        own = key(self.vendor, call_id, call.brief)
        for entry in calls.entries(call, ended):
            if entry.name == "steps" or (entry.name == "call" and call.files):
                # Ten edits to a file between two turns are one event, and a to-do list counts when it changes.
                if (name := entry.name + key(entry.text)) in self._changed:
                    continue
                if entry.name == "steps":
                    self._changed = {one for one in self._changed if not one.startswith("steps")}
                self._changed.add(name)
            keys = [own if entry.name == "call" else key(own, entry.name)]
            keys += [calls.shared_key(self.session, call_id, call, entry)] if self.hooked else []
            made = row | {"text": entry.text, "meta": row["meta"] | entry.meta, "keys": keys}
            # Format 1 kept only the call itself, so what was forgotten then left no trace of the rest.
            beside = {FORGOTTEN_WITH: [own, key(own, "failed"), *self._last_keys]}
            yield made if entry.name in ("call", "failed") else made | beside

    def unfinished(self) -> Iterator[Row]:
        """The rows of calls whose results are not in the file."""
        for call_id in list(self._calls):
            yield from self.result(call_id)

    def row(self, source: str, text: str, keys: list[str], ref: str = "") -> Row:
        """A row at the present place in the conversation."""
        return {
            "text": text,
            "at": self.at,
            "speaker": SPEAKERS.get(source),
            "session": self.session or None,
            "source": source,
            "kind": "message",
            "scope": self.scope or self.vendor,
            "ref": ref or None,
            "meta": dict(self.meta),
            "origin": self.origin,
            "keys": keys,
        }


class LiveConversation(Conversation):
    """A conversation in a transcript that may still grow, and that hooks may have captured."""

    def __init__(self, vendor: str, log: Log) -> None:
        super().__init__(vendor, hooked=True, count=log.count)
        self._log = log
        self._prompted = False
        self._interrupted: set[str] = set()
        self._abandoned: set[str] = set()

    def resume(self) -> None:
        """Take up the saved state. Call it after going over the kept lines."""
        if state := self._log.state:
            self.at, self._changed, self._calls_left_behind = state["at"], set(state["changed"]), state["calls"]

    def turn(self, source: str, text: str, *, ref: str, identity: object = None) -> Iterator[Row]:
        """As in any conversation. A call that has no result by the reply to the next prompt will get none."""
        for row in super().turn(source, text, ref=ref, identity=identity):
            self._prompted = source == "operator"
            if self._prompted:
                self._interrupted = set(self._calls)
            else:
                self._abandoned = self._interrupted
            yield row

    def pause(self, place: Place | None, **more: object) -> None:
        """Let the next import start at `place`, with `more` in its state, unless a call awaits its result.

        Only a long exchange is cut after its reply has begun, since `replies.rejoined` needs the parts together.
        """
        if place is None or not self._abandoned.issuperset(self._calls):
            return
        if isinstance(self.at, list | dict):  # no time at all, and it may be nested too deeply to save
            return
        if self._prompted or self._log.lines_since_pause(place) >= _LINES_BETWEEN_PAUSES:
            noted = len(self._calls) + self._calls_left_behind
            self._log.pause(place, {"at": self.at, "changed": list(self._changed), "calls": noted, **more})
            self._prompted = False

    def close(self, file: File) -> Iterator[Row]:
        """The rows of calls with no result. One that may yet fail is held back, or it would be stored twice."""
        for call_id in list(self._calls):
            if file.growing and call_id not in self._abandoned:
                file.waiting = True
            else:
                yield from self.result(call_id)


def branch(parents: dict[str, str], leaf: str) -> list[str]:
    """The ids from the root of a tree of edits and retries down to `leaf`. A cycle ends the walk."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
