"""Discord's own data package: `messages/c<id>/messages.json`. It holds only what its owner wrote."""

from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest.chats import Chat, as_id, objects_near
from erstwhile.ingest.json_items import as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader


def _looked_up(file: File, name: str, *places: str) -> str:
    return next((as_text(found.get(name)) for place in places for found in objects_near(file, place).values()), "")


def _read(file: File) -> Iterator[Found]:
    channel = PurePath(file.name).parent.name.removeprefix("c")
    chat = Chat("discord", _looked_up(file, channel, "../index.json"), channel)
    owner = _looked_up(file, "username", "../../account/user.json", "../../Account/user.json") or "user"
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
            continue
        at = as_text(item.value.get("Timestamp"))
        yield from chat.said(
            as_text(item.value.get("Contents")),
            speaker=owner,
            at=at + "Z" if len(at) == len("2026-01-02 03:04:05") else at,
            ref=as_id(item.value.get("ID")),
            origin=item.origin,
            own=True,
        )
    yield UNDERSTOOD


def _recognises(file: File) -> bool:
    return any({"ID", "Timestamp", "Contents"} <= item.value.keys() for item in file.sample)


READER = Reader("Discord data package", _recognises, _read, by_program=True)
