"""Messenger and Instagram chats in Meta's download: `inbox/<chat>/message_1.json`."""

from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest.chats import Chat, as_id
from erstwhile.ingest.json_items import as_objects, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader


def _mended(value: object) -> str:
    """Meta escapes each byte of UTF-8 as if it were a character."""
    try:
        return as_text(value).encode("latin-1").decode()
    except UnicodeError:
        return as_text(value)


def _read(file: File) -> Iterator[Found]:
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
            continue
        origin, message, about = item
        if "call_duration" in message or as_text(message.get("type")) not in ("", "Generic", "Share"):
            continue
        title, speaker = _mended(about.get("title")), _mended(message.get("sender_name"))
        people = [_mended(one.get("name")) for one in as_objects(about.get("participants"))[:3]]
        own = speaker != title and sorted(people) == sorted(
            (title, speaker)
        )  # a chat between two is named after the other
        chat = Chat("messenger", title, PurePath(as_text(about.get("thread_path")) or PurePath(file.name).parent).name)
        at = as_id(message.get("timestamp_ms"))
        yield from chat.said(_mended(message.get("content")), speaker=speaker, at=at, ref=at, origin=origin, own=own)
    yield UNDERSTOOD


def _recognises(file: File) -> bool:
    return any("participants" in item.parent and "timestamp_ms" in item.value for item in file.sample)


READER = Reader("Messenger", _recognises, _read, by_program=True)
