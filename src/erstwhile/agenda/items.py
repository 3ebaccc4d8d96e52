"""Work items: the entries of plans, which keep an identity and a status from one session to the next."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from erstwhile.agenda.ids import derived_id
from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.store import work as stored
from erstwhile.store.work import ItemRow
from erstwhile.types import from_micros


class Progress(StrEnum):
    """How far a work item has got. `dropped` is one that left its session's plan unfinished."""

    TODO = "todo"
    DOING = "doing"
    DONE = "done"
    REOPENED = "reopened"
    DROPPED = "dropped"


UNFINISHED = (Progress.REOPENED, Progress.DOING, Progress.TODO)
_SPELLINGS = {status.value: status for status in Progress} | {
    **{"to do": Progress.TODO, "pending": Progress.TODO, "in progress": Progress.DOING},
    **{"completed": Progress.DONE, "cancelled": Progress.DROPPED},
}


@dataclass(frozen=True, kw_only=True)
class WorkItem:
    """One piece of work. `session` is the last to have changed it."""

    id: str
    text: str
    status: Progress
    session: str | None
    scope: str | None
    created_at: datetime
    changed_at: datetime


def item_id(scope: str, text: str) -> str:
    """The same words in the same scope are the same item, whatever their case, spacing or full stop."""
    return derived_id("item", scope, " ".join(text.casefold().split()).rstrip("."))


def read_status(value: object) -> Progress:
    """A status, also as coding agents spell them (`pending`, `in_progress`, `completed`)."""
    found = _SPELLINGS.get(value.lower().replace("_", " ").replace("-", " ")) if isinstance(value, str) else None
    if found is None:
        raise InputError("status", f"{value!r:.80} is not one of {', '.join(Progress)}")
    return found


def entries(value: Any) -> Iterator[tuple[str, Progress | None]]:
    """The text of each entry in a field of the working state, with its status if it states one."""
    for entry in value if isinstance(value, list) else [value] if value else []:
        if not isinstance(entry, Mapping):
            yield str(entry), None
        elif isinstance(text := entry.get("text") or entry.get("content") or entry.get("step"), str):
            yield text, read_status(entry["status"]) if entry.get("status") else None
        else:
            yield ", ".join(f"{name}: {part}" for name, part in entry.items()), None


def listed(scope: str, fields: Mapping[str, Any]) -> dict[str, tuple[str, Progress | None]]:
    """The items that a working state names, by id. A plan given as one text is prose, and has none."""
    plan = fields.get("plan")
    found = {item_id(scope, text): (text, status) for text, status in entries(plan if isinstance(plan, list) else None)}
    for text, status in entries(fields.get("in_progress")):
        found[item_id(scope, text)] = text, status or Progress.DOING
    return found


def follow(engine: Engine, scope: str, session: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Inside a write: move the items whose place in a session's state has changed."""
    old, new = listed(scope, before), listed(scope, after)
    known = {row.id: row for row in stored.items(engine.store, "", ids=[*old, *new])}
    for id, (text, status) in new.items():
        # Merely being listed says nothing against an item's having been started or finished elsewhere.
        unchanged = status == old[id][1] if id in old else False
        if not unchanged and (status or id not in known or known[id].status == Progress.DROPPED):
            move(engine, known.get(id), scope, text, status or Progress.TODO, session)
        elif not unchanged and id in old and known[id].status == Progress.DOING and known[id].session == session:
            move(engine, known[id], scope, text, Progress.TODO, session)
    for id in old.keys() - new.keys():
        if (row := known.get(id)) and row.status in UNFINISHED:
            move(engine, row, scope, row.text, Progress.DROPPED, session)


def move(engine: Engine, row: ItemRow | None, scope: str, text: str, status: Progress, session: str | None) -> ItemRow:
    """Inside a write: give an item, new if `row` is None, a status. Taking up a finished one reopens it."""
    now = engine.store.clock.later()
    if row is None:
        row = ItemRow(item_id(scope, text), scope, text, now, status.value, session, now)
    else:
        status = Progress.REOPENED if row.status == Progress.DONE and status in UNFINISHED else status
        if status == row.status and (status not in UNFINISHED or session in (None, row.session)):
            return row
        row = row._replace(status=status.value, session=session, at=max(now, row.at + 1))
    stored.set_status(engine.store, row)
    return row


def work_item(row: ItemRow) -> WorkItem:
    """An item as callers see it."""
    return WorkItem(
        id=row.id,
        text=row.text,
        status=Progress(row.status),
        session=row.session,
        scope=row.scope or None,
        created_at=from_micros(row.created),
        changed_at=from_micros(row.at),
    )
