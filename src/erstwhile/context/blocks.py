"""The blocks that do not depend on the prompt: those of every turn, and those that open a session."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from erstwhile.agenda.handover import handover
from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.priorities import Priorities
from erstwhile.agenda.sections import age, waits_for
from erstwhile.context import profile
from erstwhile.context.layout import Line
from erstwhile.episodes import conversations
from erstwhile.episodes.conversations import Conversation
from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT
from erstwhile.knowledge import rules
from erstwhile.knowledge.profile import Item, items
from erstwhile.language import prompts
from erstwhile.recall import recap
from erstwhile.store import activity, records, work
from erstwhile.store.records import Row
from erstwhile.store.where import Where
from erstwhile.types import DAY, Kind, Source, State, from_micros, optional_instant, present, to_micros
from erstwhile.versions.standing import standings

_ON_EVERY_TURN = ("Priorities", "Due now")
_MOST_READ, _MOST_TURNS, _LOOKED_AT = 300, 2_000, 40
_CONVERSATIONS, _MOST_OPEN, _MOST_FILES, _MOST_NOTES, _MOST_RULES = 3, 6, 4, 3, 10
RECOGNISED = 200
"""Characters by which a stored turn is known among the messages given."""
_POSITION = re.compile(r"(?:#.*|:\d+(?:-\d+)?)$")


class Turn(NamedTuple):
    """Where and when context is wanted. The session's turns after `compacted` are still in front of the agent."""

    engine: Engine
    session: str | None
    scope: str
    now: int | None
    compacted: int | None = None
    given: frozenset[str] | None = None
    """The texts of the messages that an application gave. They are all that its model has in front of it."""
    where: Where = Where()

    @property
    def clock(self) -> int:
        """The instant that counts as the present."""
        return present() if self.now is None else self.now

    def in_view(self, row: Row) -> bool:
        """Whether a record is a turn that the agent can still see."""
        if self.given is not None:
            return row.kind == Kind.MESSAGE and row.text[:RECOGNISED] in self.given
        own = self.session is not None and row.session == self.session and row.kind == Kind.MESSAGE
        return own and (self.compacted is None or row.at > self.compacted)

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


def person(turn: Turn, room: int, *, fresh: bool) -> list[Line]:
    """The profile, or as much of it as the turn carries."""
    engine = turn.engine
    most = room // profile.SHORTEST_LINE + 1
    found = items(engine, turn.scope, turn.now, most, fresh=fresh, where=turn.where, likely=True)
    if turn.session:  # it has its own turns in view, and the rules in a block of their own
        rows = records.by_ids(engine.store, [item.record.id for item in found])
        ruled = "" if "operator_words" in engine.off else "\n".join(line.text for line in standing_rules(turn))
        found = [item for item in found if (row := rows.get(item.record.id)) and not turn.in_view(row)]
        found = [item for item in found if _is_vital(item) or (item.kind != "rule" and item.text not in ruled)]
    elif turn.given is None:  # a bare prompt, which may be no person's, gets only what it must or an application's
        found = [item for item in found if _is_vital(item) or item.record.origin == CHAT]
    notes = (profile.note(engine, item) for item in found)
    return [
        Line("profile", "About the user", item.record.id, note, item.text, profile.WIDTH, whole=True)
        for item, note in zip(found, notes, strict=True)
    ]


def _is_vital(item: Item) -> bool:
    return item.pinned or item.kind == "constraint"


def standing_rules(turn: Turn) -> list[Line]:
    """The operator's rules, newest first."""
    heading, standing = "The operator's standing rules", rules.current(turn.engine, turn.scope, turn.now)
    return [
        Line("operator_words", heading, rule.id, f"{turn.day(to_micros(rule.at))}, operator", rule.passage, 240)
        for rule in islice(standing, _MOST_RULES)
    ]


def last_work(turn: Turn, inherited: Sequence[Line]) -> list[Line]:
    """The last conversation however long ago, the two before it in a line each, and what they left open."""
    engine, lines = turn.engine, list[Line]()
    with engine.store.reading():
        earlier = islice(conversations.latest(engine.store, turn.scope, turn.now, most=_MOST_TURNS), _LOOKED_AT)
        found = list(islice((one for one in earlier if _is_work(turn, one)), _CONVERSATIONS))
    if found:
        lines += _summary(turn, found[0])
    # Hooks put a plan's steps into the handover, where a later conversation may have finished them.
    known = " ".join(line.text for line in inherited)
    known += " ".join(
        row.text for row in work.items(engine.store, turn.scope, turn.clock, statuses=["done", "dropped"])
    )
    left = [(row, words) for one in found for row, words in one.left_open if words not in known]
    # Where nobody has ever replied, as in a diary, the last turn awaits nothing.
    awaited = found[0].turns[-1] if found and (found[0].outcome or found[0].calls) else None
    left = [(row, words) for row, words in left if row.source == Source.TOOL or row is awaited]
    lines += [
        _own(turn, "Left open", row, "", words, 160) for row, words in left[:_MOST_OPEN] if row is not found[0].request
    ]
    asked = _current(turn, [one.request for one in found[1:] if one.request])
    lines += [_own(turn, "Before that", row, "asked", prompts.title(row.text), 120) for row in asked]
    return lines + _notes(turn)


def _notes(turn: Turn) -> list[Line]:
    """What the agent saved or wrote in the last day. A document is given by its path and its opening."""
    saved = [row for kind in (Kind.NOTE, Kind.BELIEF) for row in _recent(turn, 1, source=Source.AGENT, kind=kind)]
    written = {_POSITION.sub("", row.origin or ""): row for row in _recent(turn, 1, source=Source.AGENT, kind=Kind.DOC)}
    notes = [(row, row.text) for row in saved[:_MOST_NOTES]]
    notes += [(row, f"{PurePath(path).name}: {row.text}") for path, row in list(written.items())[:_MOST_NOTES]]
    return [_own(turn, "Your notes of the last day", row, "", text, 200) for row, text in notes]


def _is_work(turn: Turn, conversation: Conversation) -> bool:
    """False for what the agent has in view, a program's job, and a conversation in which nothing was asked or done."""
    last, request = conversation.turns[-1], conversation.request
    if turn.in_view(last) or not recap.tells_something(conversation):
        return False
    if request is None or prompts.only_steers(request.text):
        return bool(conversation.calls) or (request is None and conversation.outcome is not None)
    return not prompts.is_automated(request.text)


def _summary(turn: Turn, conversation: Conversation) -> Iterator[Line]:
    last = conversation.turns[-1]
    heading = f"The last conversation here, {age(from_micros(last.at), turn.clock)}"
    # The last reply often only confirms a commit. The reply to the main piece of work says what was done.
    main = max(reversed(conversation.exchanges), key=lambda exchange: len(exchange.files))
    asked = [conversation.request, conversation.asked_for(main)]
    replies = [main.reply, conversation.outcome]
    for row in _current(turn, sorted({row for row in (*asked, *replies) if row}, key=lambda row: (row.at, row.n))):
        if row in asked:
            yield _own(turn, heading, row, "asked", prompts.title(row.text), 200)
        else:
            yield _own(turn, heading, row, "last reply" if row is conversation.outcome else "replied", row.text, 300)
    edits = [
        (one.turns[one.places[n]], file)
        for one in conversation.exchanges
        for n in one.calls
        for file in one.calls[n].files
    ]
    if files := list(dict.fromkeys(conversations.in_project(file, last.scope) for _, file in reversed(edits))):
        more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
        commits = f"; commits {', '.join(conversation.commits[-3:])}" if conversation.commits else ""
        yield _own(turn, heading, edits[-1][0], "changed", ", ".join(files[:_MOST_FILES]) + more + commits, 320)


def _own(turn: Turn, heading: str, row: Row, what: str, text: str, width: int) -> Line:
    return Line(
        "own_record", heading, row.id, ", ".join(filter(None, (turn.day(row.at), row.source, what))), text, width
    )


def _recent(turn: Turn, days: int, **equal: str) -> list[Row]:
    """The current records of the last days that the agent cannot see already, newest first."""
    plain = {column: str(value) for column, value in equal.items()}
    rows = activity.openings(turn.engine.store, turn.scope, turn.clock - days * DAY, turn.clock, _MOST_READ, **plain)
    return _current(turn, [row for row in rows if not turn.in_view(row)])


def _current(turn: Turn, rows: Sequence[Row]) -> list[Row]:
    standing = standings(turn.engine, [row.n for row in rows], turn.now) if rows else {}
    return [row for row in rows if row.n not in standing or standing[row.n].state == State.CURRENT]
