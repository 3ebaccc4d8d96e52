"""What the next conversation inherits. It is compiled when asked for, so it is never stale."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from erstwhile.agenda.sections import SECTIONS, Item, gather
from erstwhile.errors import StoreError
from erstwhile.index.engine import Engine
from erstwhile.language.display import one_line, printable
from erstwhile.language.fields import label, whole_number
from erstwhile.store import scopes, work
from erstwhile.store.work import FOREVER, Inheritance
from erstwhile.types import When, from_micros, present

NOTHING = "Nothing is recorded: no working state, no open priorities and no intentions."
_SHORTEST = 48
_FAIR_SHARE = 3
_PATIENCE = 0.2


@dataclass(frozen=True, kw_only=True)
class Handover:
    """`items` are those that `text` shows, in its order. `omitted` counts those that did not fit."""

    text: str
    items: tuple[Item, ...]
    omitted: int
    empty: bool
    """Whether there was nothing to hand over."""
    session: str | None
    at: datetime


def handover(
    engine: Engine, *, session: str | None = None, scope: str | None = None, now: When | None = None, budget: int = 4000
) -> Handover:
    """The open work in at most `budget` characters. Without `now`, `session` is noted as the heir of it."""
    heir, path = label("session", session), engine.scope(scope)
    until, room = engine.optional_instant("now", now), whole_number("budget", budget, 0, 10**9)
    clock = present() if until is None else until
    with engine.store.reading():
        found = _by_urgency(gather(engine, heir, path, until))
        candidates = found[: room // 8 + 1]
        # The heirs of an item above the bound scope are its siblings' sessions too, so none is shown or added.
        own = {item.id for item in candidates if scopes.contains(engine.bound, item.scope or "")}
        heirs = work.heirs(engine.store, list(own), FOREVER if until is None else until)
    marked = [
        replace(item, inherited_by=_heirs(item, heirs[item.id], heir)) if item.id in own else item
        for item in candidates
    ]
    shown, text = _fit(marked, len(found), room) if found else ([], one_line(NOTHING, room)[:room])
    if heir and until is None:
        _bequeath(engine, heir, [item for item in shown if heir in item.inherited_by and heir not in heirs[item.id]])
    omitted = len(found) - len(shown)
    return Handover(
        text=text, items=tuple(shown), omitted=omitted, empty=not found, session=heir, at=from_micros(clock)
    )


def _by_urgency(items: Sequence[Item]) -> list[Item]:
    """The most urgent first, except that a long list of urgent things does not push out the working state."""
    seen = dict.fromkeys(SECTIONS, 0)
    ranks: list[tuple[float, int]] = []
    for item in items:
        place = SECTIONS.index(item.section)
        seen[item.section] += 1
        crowding = place < SECTIONS.index("Working state") and seen[item.section] > _FAIR_SHARE
        ranks.append((SECTIONS.index("Working state") + (place + 1) / 10 if crowding else place, len(ranks)))
    return [items[index] for _, index in sorted(ranks)]


def _heirs(item: Item, earlier: Sequence[str], heir: str | None) -> tuple[str, ...]:
    inherits = heir is not None and item.open and heir != item.session and heir not in earlier
    return (*earlier, heir) if heir and inherits else tuple(earlier)


def _fit(items: Sequence[Item], total: int, room: int) -> tuple[list[Item], str]:
    """As many of the first items as fit, the last of them shortened if need be."""
    lines = [_line(item) for item in items]
    if len(items) == total and len(whole := _render(items, lines)[1]) <= room:
        return _render(items, lines)[0], whole
    footer = len(f"\n({total} more not shown)") if room >= 4 * _SHORTEST else 0
    left, count, headed = room - footer + 1, 0, set()
    for item in items:
        left -= 0 if item.section in headed else len(item.section) + 2
        headed.add(item.section)
        if len(lines[count]) >= left:
            if left > _SHORTEST or (not count and left > 8):
                lines[count] = _line(item, left - 1)
                count += 1
            break
        left -= len(lines[count]) + 1
        count += 1
    shown, text = _render(items[:count], lines[:count])
    if count < total and (footer or not count):
        text = f"{text}\n({total - count} more not shown)".lstrip()
    return shown, text[:room]


def _render(items: Sequence[Item], lines: Sequence[str]) -> tuple[list[Item], str]:
    shown, text = [], []
    for section in SECTIONS:
        if own := [index for index, item in enumerate(items) if item.section == section]:
            shown += [items[index] for index in own]
            text += [f"{section}:", *(lines[index] for index in own)]
    return shown, "\n".join(text)


def _line(item: Item, width: int = 900) -> str:
    """Stored text is flattened to one line, so it cannot pose as a heading or another item."""
    notes = [item.note]
    if item.inherited_by and item.note:  # of a working state, only the first line has a note
        notes.append("inherited by " + ", ".join(one_line(name, 40) for name in item.inherited_by[-2:]))
    words = printable(one_line(item.text, 600))
    tail = printable(one_line("; ".join(filter(None, notes)), 280))
    tail = f" [{tail}]" if tail else ""
    if width - len(tail) < min(len(words) + 2, _SHORTEST):
        tail = ""
    return f"- {one_line(words, width - len(tail) - 2)}{tail}"


def _bequeath(engine: Engine, heir: str, items: Sequence[Item]) -> None:
    if items:
        # A handover is a read: on a busy or read-only store it goes without the mark rather than wait or fail.
        with suppress(StoreError), engine.store.writing(wait=_PATIENCE):
            now = engine.store.clock.later()
            work.inherit(engine.store, [Inheritance(item.id, heir, item.scope or "", item.kind, now) for item in items])
