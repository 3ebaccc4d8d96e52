"""The blocks that do not depend on the prompt: those of every turn, and those that open a session."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.agenda.handover import handover
from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.priorities import Priorities
from erstwhile.agenda.sections import waits_for
from erstwhile.context.fence import attribution
from erstwhile.context.layout import Line
from erstwhile.index.engine import Engine
from erstwhile.language import prompts
from erstwhile.store import activity, work
from erstwhile.store.records import Row
from erstwhile.types import DAY, Kind, Source, State, from_micros, optional_instant, present
from erstwhile.versions.standing import standings

OPERATOR_DAYS = 5
_ON_EVERY_TURN = ("Priorities", "Due now")
_MOST_READ = 300
_TEMPLATE_REPEATS = 3
_TEMPLATE_LENGTH = 60
_DIGITS = re.compile(r"\d+")
_POSITION = re.compile(r"(?:#.*|:\d+(?:-\d+)?)$")


class Turn(NamedTuple):
    """Where and when context is wanted. The session's turns after `compacted` are still in front of the agent."""

    engine: Engine
    session: str | None
    scope: str
    now: int | None
    compacted: int | None = None

    @property
    def clock(self) -> int:
        """The instant that counts as the present."""
        return present() if self.now is None else self.now

    def in_view(self, session: str | None, kind: str, at: int) -> bool:
        """Whether a record is a turn that the agent can still see."""
        own = self.session is not None and session == self.session and kind == Kind.MESSAGE
        return own and (self.compacted is None or at > self.compacted)

    def day(self, at: int) -> str:
        """The date of an instant, in the configured zone."""
        return f"{from_micros(at).astimezone(self.engine.settings.zone):%Y-%m-%d}"


def priorities(turn: Turn) -> list[Line]:
    """The open priorities."""
    zone = turn.engine.settings.zone
    return [
        Line("priorities", "Open priorities", one.id, note, one.text, 400)
        for one in Priorities(turn.engine).open(scope=turn.scope, now=optional_instant(turn.now))
        for note in [f"{one.pinned_at.astimezone(zone):%Y-%m-%d}, {one.source}, id {one.id}"]
    ]


def intentions(turn: Turn) -> list[Line]:
    """The intentions that are due. The latest come first, so that a pile of stale ones cannot hide a new one."""
    return [
        Line("intentions", "Due now", one.id, note, one.text, 400)
        for one in reversed(Intentions(turn.engine).due(optional_instant(turn.now), scope=turn.scope))
        for note in [f"{waits_for(turn.engine, one, turn.clock)}, {one.source}, id {one.id}"]
    ]


def handed_over(turn: Turn, room: int) -> list[Line]:
    """The handover, without what every turn shows anyway."""
    found = handover(turn.engine, session=turn.session, scope=turn.scope, now=optional_instant(turn.now), budget=room)
    return [
        Line("handover", f"Handover, {item.section.lower()}", item.id, item.note or "same session", item.text, 600)
        for item in found.items
        if item.section not in _ON_EVERY_TURN and item.kind != "record"
    ]


def operator_words(turn: Turn) -> list[Line]:
    """What the operator said in the last five days, newest first, without what a machine said in their name."""
    rows = _recent(turn, OPERATOR_DAYS, source=Source.OPERATOR)
    repeats = Counter(_template(row.text) for row in rows if len(row.text) > _TEMPLATE_LENGTH)
    lines: dict[str, Line] = {}
    for row in rows:
        if row.kind == Kind.DOC or repeats[_template(row.text)] >= _TEMPLATE_REPEATS or prompts.is_automated(row.text):
            continue
        if (said := prompts.own_words(row.text)) and prompts.has_subject(said):
            heading = "The operator's words, last five days, newest first"
            lines.setdefault(said, Line("operator_words", heading, row.id, f"{turn.day(row.at)}, operator", said, 200))
    return list(lines.values())


def own_record(turn: Turn) -> list[Line]:
    """What the agent saved, wrote and finished in the last 24 hours, and how it ended its last sessions."""
    store, heading = turn.engine.store, "Your own record, last 24 hours"
    found = [
        (row.at, row.id, f"{turn.day(row.at)}, finished", row.text)
        for row in work.items(store, turn.scope, turn.clock, statuses=["done"], since=turn.clock - DAY)
    ]
    notes = [row for kind in (Kind.NOTE, Kind.BELIEF) for row in _recent(turn, 1, source=Source.AGENT, kind=kind)]
    replies = {row.session: row for row in reversed(_recent(turn, 1, source=Source.AGENT, kind=Kind.MESSAGE))}
    for what, rows in (("saved", notes), ("last reply", list(replies.values())[-3:])):
        for row in rows:
            found.append((row.at, row.id, f"{what}, {attribution(row.record(), turn.engine.settings.zone)}", row.text))
    # A file does not say who wrote it, so each document that changed is listed, under the source that it was given.
    sections = _recent(turn, 1, kind=Kind.DOC)
    for path, row in {_POSITION.sub("", row.origin or ""): row for row in sections}.items():
        opening = row.text if row.source == Source.AGENT or not path else ""
        text = ": ".join(filter(None, (path, opening)))
        found.append((row.at, row.id, f"document, {turn.day(row.at)}, {row.source}", text))
    return [Line("own_record", heading, id, note, text, 200) for _, id, note, text in sorted(found, reverse=True)]


def _recent(turn: Turn, days: int, **equal: str) -> list[Row]:
    """The current records of the last days that the agent cannot see already, newest first."""
    plain = {column: str(value) for column, value in equal.items()}
    rows = activity.openings(turn.engine.store, turn.scope, turn.clock - days * DAY, turn.clock, _MOST_READ, **plain)
    return _current(turn, [row for row in rows if not turn.in_view(row.session, row.kind, row.at)])


def _current(turn: Turn, rows: Sequence[Row]) -> list[Row]:
    standing = standings(turn.engine, [row.n for row in rows], turn.now) if rows else {}
    return [row for row in rows if row.n not in standing or standing[row.n].state == State.CURRENT]


def _template(text: str) -> str:
    """A long text that comes again and again with only its numbers changed was sent by a program."""
    return _DIGITS.sub("0", text[: 3 * _TEMPLATE_LENGTH])
