"""Claude.ai exports: `conversations.json`, or one conversation."""

from collections.abc import Iterator

from erstwhile.ingest.json_items import Item, Json, as_objects, as_text, inside, json_items
from erstwhile.ingest.keys import LONG_ID, key, wording
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, branch, text_of

_SOURCES = {"human": "operator", "assistant": "agent"}


def _current_branch(conversation: Json) -> list[Json]:
    messages = as_objects(conversation.get("chat_messages"))
    by_id = {as_text(message.get("uuid")): message for message in messages}
    parents = {name: as_text(message.get("parent_message_uuid")) for name, message in by_id.items()}
    inner = set(parents.values())
    if "" in by_id or inner.isdisjoint(by_id):
        return messages
    leaf = as_text(conversation.get("current_leaf_message_uuid"))
    if leaf not in by_id:
        leaves = [name for name in by_id if name not in inner] or list(by_id)
        leaf = max(reversed(leaves), key=lambda name: as_text(by_id[name].get("created_at")))
    return [by_id[name] for name in branch(parents, leaf)]


def _attachments(chat: Conversation, message: Json) -> Iterator[Row]:
    """Pasted and uploaded text is kept, but not as the person's own words."""
    for attachment in as_objects(message.get("attachments")):
        text = as_text(attachment.get("extracted_content"))
        if text.strip():
            uuid = as_text(message.get("uuid"))
            place = uuid if len(uuid) >= LONG_ID else key(chat.session, uuid or chat.at)
            row = chat.row("external", text, [key("claude-ai", place, "attachment", wording(text))])
            yield row | {"kind": "doc", "meta": {**chat.meta, "file": as_text(attachment.get("file_name"))}}


def _rows(item: Item) -> Iterator[Row]:
    conversation = item.value
    chat = Conversation("claude-ai", as_text(conversation.get("uuid")), at=conversation.get("created_at"))
    if title := as_text(conversation.get("name")):
        chat.meta["title"] = title
    chat.session = chat.session or "claude-ai-" + key(title, chat.at)
    for position, message in enumerate(_current_branch(conversation), 1):
        chat.origin, chat.at = inside(item.origin, position), message.get("created_at") or chat.at
        if source := _SOURCES.get(as_text(message.get("sender"))):
            # The flat text can repeat thinking and injected blocks, so it counts only where there are no blocks.
            text, uuid = text_of(message.get("content") or message.get("text")), as_text(message.get("uuid"))
            yield from chat.turn(source, text, ref=uuid, identity=chat.within(uuid))
            yield from _attachments(chat, message)


def _read(file: File) -> Iterator[Found]:
    all_empty = True
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
        else:
            all_empty = all_empty and item.value.get("chat_messages") == []
            yield from _rows(item)
    if all_empty:
        yield UNDERSTOOD


READER = Reader(
    "Claude.ai", lambda file: any("chat_messages" in item.value for item in file.sample), _read, by_program=True
)
