"""Messages as JSON: our own JSON Lines, OpenAI-style lists, and other lines or arrays of messages."""

from collections.abc import Iterator
from itertools import chain, groupby, islice

from erstwhile.ingest.fields import Messages, are_message_fields, field_names
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, json_items, parsed
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.reader import File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of


def _session(parent: Json, opening: list[Item]) -> str | None:
    """The session of a list of messages: its id, else a name taken from how it opens, which survives renaming."""
    names = field_names(tuple(parent))
    if named := parent.get(names.get("session") or names.get("ref", "")):
        return str(named)
    turns = [item.value for item in opening if item.value.get("role") in ("user", "assistant")]
    return "chat-" + key(*(wording(text_of(turn.get("content"))) for turn in turns[:2]))[:12] if turns else None


def _tool_rows(chat: Conversation, message: Json) -> Iterator[Row]:
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        arguments = as_object(parsed(as_text(function.get("arguments"))))
        chat.call(key(chat.session, call.get("id")), as_text(function.get("name")), arguments)
    for row in chat.unfinished():
        yield row | {"scope": None}


def _conversation(messages: Messages, items: Iterator[Item | Problem]) -> Iterator[Found]:
    first = list(islice(items, 8))
    opening = [item for item in first if isinstance(item, Item)]
    parent = opening[0].parent if opening else {}
    session, at = _session(parent, opening), parent.get(field_names(tuple(parent)).get("at", ""))
    tools = Conversation("messages", session or "", at=at)
    for item in chain(first, items):
        if isinstance(item, Problem):
            yield item
            continue
        if row := messages.row(item.origin, item.value, session=session, at=at):
            tools.at, tools.session = row["at"], as_text(row["session"])
            yield row
        if "tool_calls" in item.value:
            tools.origin = item.origin
            yield from _tool_rows(tools, item.value)


def _read(file: File) -> Iterator[Found]:
    messages = Messages()
    parent: Json | None = None
    lists = 0

    def list_number(item: Item | Problem) -> int:
        nonlocal parent, lists
        if isinstance(item, Item) and item.parent is not parent:
            parent, lists = item.parent, lists + 1
        return lists

    for _, items in groupby(json_items(file), list_number):
        yield from _conversation(messages, items)


READER = Reader("messages", lambda file: any(are_message_fields(item.value) for item in file.sample), _read)
