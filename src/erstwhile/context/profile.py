"""`Memory.profile`: the profile as text that fits a budget, and the user's say in what it holds."""

import re
from dataclasses import dataclass

from erstwhile.context.fence import quoted
from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.knowledge import profile
from erstwhile.knowledge.corrections import update
from erstwhile.knowledge.profile import Item
from erstwhile.language.excerpts import Span
from erstwhile.language.fields import checked_text, whole_number
from erstwhile.store import corrections
from erstwhile.store.profile import CORRECTED, DROPPED, KEPT, PINNED, Choice, choices, choose
from erstwhile.store.records import Row
from erstwhile.store.where import Where
from erstwhile.types import Record, Source, When
from erstwhile.versions import standing

WIDTH = 400
"""The most characters of one item that are shown."""
SHORTEST_LINE = 30
_ITEM_ID = re.compile(r"(\w+)\.(\d{1,8})-(\d{1,8})")


@dataclass(frozen=True)
class Profile:
    """`text` has a line for each of `items`, and is empty if nothing is known."""

    text: str
    items: list[Item]


def note(engine: Engine, item: Item) -> str:
    """An item's date, and its source unless the person said it."""
    source = [] if item.record.source == Source.OPERATOR else [item.record.source]
    return ", ".join([f"{item.at.astimezone(engine.settings.zone):%Y-%m-%d}", *source])


class Profiles:
    """Call it for the profile. Its methods take an item, an item's id, or the id of a whole record."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __call__(self, *, scope: str | None = None, budget: int = 800, now: When | None = None) -> Profile:
        """The lasting facts and standing rules that still hold, the weightiest first, in `budget` characters."""
        engine, room = self._engine, whole_number("budget", budget, 0, 10**9) + 1
        path, until = engine.scope(scope), engine.optional_instant("now", now)
        lines, kept = [], []
        for item in profile.items(engine, path, until, room // SHORTEST_LINE + 1, fresh=True, where=Where()):
            if len(line := quoted(note(engine, item), item.text, WIDTH)) < room:
                room -= len(line) + 1
                lines.append(line)
                kept.append(item)
        return Profile("\n".join(lines), kept)

    def pin(self, item: Item | Record | str, *, scope: str | None = None) -> None:
        """Put it first, until it is dropped or something said later ends it."""
        self._choose(*self._find(item, scope), PINNED)

    def unpin(self, item: Item | Record | str, *, scope: str | None = None) -> None:
        """Keep it at its own weight. This also brings back what was dropped."""
        self._choose(*self._find(item, scope), KEPT)

    def drop(self, item: Item | Record | str, *, scope: str | None = None) -> None:
        """Leave it out of the profile, however often it was said. Its record stays."""
        self._choose(*self._find(item, scope), DROPPED)

    def correct(self, item: Item | Record | str, text: str, *, scope: str | None = None) -> Record:
        """Put `text` in the place of its words, as `Memory.update` does, and return the corrected record."""
        engine, (row, (start, stop)) = self._engine, self._find(item, scope)
        if corrections.wrong(engine.store, [row.n]):
            raise InputError("item", "its record has been corrected since; take the item from the profile again")
        words = checked_text("text", text, WIDTH).strip()
        earlier = [one for one in choices(engine.store, row.scope, None) if one[:2] == (row.n, start)]
        choice = PINNED if earlier and earlier[-1].choice == PINNED else KEPT
        new = update(engine, row, row.text[:start] + words + row.text[stop:])
        with engine.store.writing():
            self._choose(row, (start, stop), CORRECTED)  # which hides every earlier time that they were said
            self._choose(new, (start, len(new.text) - len(row.text[stop:])), choice)
        return standing.described(engine, [new])[0]

    def _find(self, item: object, scope: object) -> tuple[Row, Span]:
        engine, id = self._engine, item.id if isinstance(item, Item | Record) else checked_text("item", item, 1_000)
        parts = _ITEM_ID.fullmatch(id)
        row = engine.require(parts[1] if parts else id, engine.scope(scope), "item")
        engine.require_own(row.scope, row.id, "item")
        start, stop = map(int, parts.groups()[1:]) if parts else (0, len(row.text))
        if not start < stop <= len(row.text):
            raise NotFoundError("item", f"there is no item {id!r}")
        return row, (start, stop)

    def _choose(self, row: Row, span: Span, choice: str) -> None:
        if choice in (PINNED, KEPT) and span[1] - span[0] > WIDTH:
            raise InputError("item", f"{span[1] - span[0]:,} characters is over the limit of {WIDTH} for one item")
        store = self._engine.store
        with store.writing():
            choose(store, Choice(row.n, *span, store.clock.later(), row.scope, choice))
