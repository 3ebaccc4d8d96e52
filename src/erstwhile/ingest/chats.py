"""What the readers of chats among people share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from erstwhile.ingest.files import READ_ERRORS, beside
from erstwhile.ingest.json_items import Item, Json, as_text, json_items
from erstwhile.ingest.keys import NOTHING, key, wording
from erstwhile.ingest.reader import File, Row
from erstwhile.language.boilerplate import strip_injected


def as_id(value: object) -> str:
    """An id as text, whether the file has it as that or as a number."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    return as_text(value)


def objects_near(file: File, relative: str) -> dict[str, Json]:
    """The objects in a file `beside` this one, by `id` and by `name`. Empty if it is missing or broken."""
    other = next(beside(file, relative), None)
    return _objects(_Version((other.name, other.size, other.modified), other)) if other else {}


@dataclass(frozen=True)
class _Version:
    state: tuple[object, ...]
    file: File = field(compare=False)


@lru_cache(maxsize=8)
def _objects(version: _Version) -> dict[str, Json]:
    """One list of users serves thousands of files."""
    with suppress(*READ_ERRORS):
        found = [item.value for item in json_items(version.file) if isinstance(item, Item)]
        return {as_id(one.get(name)): one for name in ("name", "id") for one in found}
    return {}


@dataclass(frozen=True)
class Chat:
    """A channel, a group or a chat between two."""

    vendor: str
    name: str
    id: str = ""

    @property
    def session(self) -> str:
        """The name, with the id that keeps namesakes apart."""
        return f"{self.name[:200]} ({self.id})" if self.name and self.id else self.name[:200] or self.id

    def said(
        self,
        text: str,
        *,
        speaker: str,
        at: object,
        ref: str,
        origin: str,
        own: bool = False,
        meta: Json | None = None,
        written: str | None = None,
    ) -> Iterator[Row]:
        """The row for a message, unless it has no words. `own`: the export's owner typed it.

        `written` is the text before names were put into it, which a later export repeats though the names change.
        """
        if (words := wording(written or text)) != NOTHING:
            yield {
                "text": strip_injected(text),
                "at": at or None,
                "speaker": speaker or None,
                "session": self.session or None,
                "source": "operator" if own else "external",
                "kind": "message",
                "scope": self.vendor,
                "ref": ref or None,
                "meta": meta,
                "origin": origin,
                "keys": [key(self.vendor, self.id or self.name, ref, words)] if ref else [],
            }
