"""ChatGPT exports: `conversations.json`, its numbered parts, or one conversation."""

import re
from collections.abc import Iterator

from erstwhile.ingest.json_items import Item, Json, as_object, as_text, inside, json_items
from erstwhile.ingest.reader import File, Found, Note, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, branch

_SOURCES = {"user": "operator", "assistant": "agent"}
_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue2ff]|【\\d[^【】†]{0,20}†[^【】]*】|【[\\d:]+】")


def _is_conversation(record: Json) -> bool:
    nodes = as_object(record.get("mapping")).values()
    return any("message" in as_object(node) for node in nodes) or {"mapping", "current_node"} <= record.keys()


def _time(node: object) -> float:
    moment = as_object(as_object(node).get("message")).get("create_time")
    return moment if isinstance(moment, int | float) else 0


def _current_branch(conversation: Json) -> list[str]:
    mapping = as_object(conversation.get("mapping"))
    parents = {name: as_text(as_object(node).get("parent")) for name, node in mapping.items()}
    leaf = as_text(conversation.get("current_node"))
    if leaf not in mapping:
        inner = set(parents.values())
        leaves = [name for name in mapping if name not in inner] or list(mapping)
        leaf = max(reversed(leaves), key=lambda name: _time(mapping[name]), default="")
    return branch(parents, leaf)


def _text(message: Json) -> str:
    content = as_object(message.get("content"))
    parts = content.get("parts")
    if (
        content.get("content_type", "text") not in ("text", "multimodal_text")
        or not isinstance(parts, list)
        or message.get("recipient") not in ("all", None)
        or as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    ):
        return ""
    return "\n".join(filter(None, (as_text(as_object(part).get("text", part)) for part in parts)))


def _rows(item: Item) -> Iterator[Row]:
    conversation = item.value
    session = as_text(conversation.get("conversation_id") or conversation.get("id"))
    path = _current_branch(conversation)
    chat = Conversation("chatgpt", session or "".join(path[:1]), at=conversation.get("create_time"))
    if title := as_text(conversation.get("title")):
        chat.meta["title"] = title
    for position, name in enumerate(path, 1):
        message = as_object(as_object(conversation["mapping"][name]).get("message"))
        chat.origin, chat.at = inside(item.origin, position), message.get("create_time") or chat.at
        if source := _SOURCES.get(as_text(as_object(message.get("author")).get("role"))):
            text = _text(message)
            if source == "agent" and not text.isascii():
                text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
            # With no id, conversations that name their nodes alike differ only in when they began.
            identity = chat.within(name) and (session or (chat.session, conversation.get("create_time")))
            yield from chat.turn(source, text, ref=name, identity=identity)


def _read(file: File) -> Iterator[Found]:
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
        elif item.value.get("is_do_not_remember") is True:
            yield Note(item.origin, "a conversation marked as not to be remembered")
        else:
            yield from _rows(item)


READER = Reader(
    "ChatGPT", lambda file: any(_is_conversation(item.value) for item in file.sample), _read, by_program=True
)
