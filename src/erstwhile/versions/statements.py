"""A record's words as the reader is shown them, and their order in the world."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import Span, widened
from erstwhile.models.reader_input import STATEMENT_WORDS, Turn
from erstwhile.store import corrections, records
from erstwhile.store.passages import Voice
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import DAY, Kind, Source

_LATE_REPORT = 45 * DAY
"""News that is dated this long before a statement is older than it, though told after it."""
_BEFORE_CHARACTERS = 300
_ONE_SUBJECT = 40
"""Words in a record that is taken to tell of one thing."""
_ROLES = ("user", "human", "operator", "assistant", "agent")


class Statement(NamedTuple):
    """The words at `span` of a record. They hold from `since`, and `before` is what was said just ahead of them."""

    row: Row
    span: Span
    since: int
    speaker: str
    before: str = ""

    @property
    def turn(self) -> Turn:
        """What the reader sees. The turn before matters only to a record's first words."""
        return Turn(self.speaker, self.row.text[slice(*self.span)], "" if self.span[0] else self.before)

    def around(self, span: Span, words: int) -> "Statement":
        """Those of its words that lie around `span` of the record."""
        offset = self.span[0]
        start, stop = widened(self.turn.text, (span[0] - offset, span[1] - offset), words)
        return self._replace(span=(offset + start, offset + stop))


def is_reply(row: Row | Voice) -> bool:
    """Whether a record is an assistant's side of a conversation."""
    return row.kind == Kind.MESSAGE and row.source in (Source.AGENT, Source.TOOL)


def speaker_of(row: Row, named: frozenset[str] = frozenset(), operator: str = "user") -> str:
    """A first name, else a role. An assistant goes by its name only where the question has `named` it."""
    name = "".join((row.speaker or "").split()[:1])[:24]
    if is_reply(row) and row.speaker not in named:
        return "assistant"
    return name if name and name.casefold() not in _ROLES else operator


def surroundings(store: Store, numbers: Sequence[int], now: int | None) -> dict[int, str]:
    """For each record, the end of the two turns before it, unless they were retired at `now`."""
    runs = corrections.turns(store, numbers) if numbers else []
    before = {number for run in runs for number in run[:2] if number}
    said = (
        records.closing_words(store, [*before - records.retired(store, now, [*before])], _BEFORE_CHARACTERS)
        if before
        else {}
    )
    return {run[2] or 0: " ".join(said[number] for number in run[:2] if number in said) for run in runs}


def dated(engine: Engine, statement: Statement, span: Span) -> Statement:
    """A long passage's date counts for the words at `span` only if it stands among them."""
    if statement.since == statement.row.at or len(statement.row.text.split(None, _ONE_SUBJECT)) <= _ONE_SUBJECT:
        return statement
    words = statement.around(span, STATEMENT_WORDS).turn.text
    return statement._replace(since=cards.since_of_words(words, statement.row.at, engine.settings))


def in_world_order(one: Statement, other: Statement) -> tuple[Statement, Statement]:
    """Earlier, then later: as they were said, unless their own dates say otherwise."""
    first, second = sorted((one, other), key=lambda statement: (statement.row.at, statement.row.n))
    lead = first.since - second.since
    return (second, first) if lead > _LATE_REPORT or (lead > 0 and first.since != first.row.at) else (first, second)
