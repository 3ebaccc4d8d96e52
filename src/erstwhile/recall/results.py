"""What `recall` returns."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum

from erstwhile.recall.sessions import Session
from erstwhile.types import Record


class Verdict(StrEnum):
    """Whether the record seems to hold the answer."""

    FOUND = "found"
    WEAK = "weak"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Step:
    """One hop on the way to a hit: from the record `id`, through a shared name or a cause."""

    id: str
    via: str


@dataclass(frozen=True, kw_only=True)
class AgendaItem:
    """Something on the agenda, as it stood at the time that was asked about."""

    kind: str
    """`promise` or `reminder` (intentions that were noticed in a turn), `intention`, `priority` or `work`."""
    id: str
    text: str
    status: str
    """That of an intention or a work item; for a priority, `open` or `closed`."""
    due_at: datetime | None = None
    on_event: str | None = None
    closed_at: datetime | None = None
    closed_by: str | None = None
    """The id of the turn that kept or withdrew it."""
    evidence: str | None = None
    """That turn's words, or what a priority was closed with."""

    def summary(self, zone: tzinfo) -> str:
        """Its kind, status and times, without any stored text."""
        closed, due = (time and f"{time.astimezone(zone):%Y-%m-%d %H:%M}" for time in (self.closed_at, self.due_at))
        return f"{self.kind} {self.id}: {self.status}" + f" on {closed}" * bool(closed) + f", due {due}" * bool(due)


@dataclass(frozen=True, kw_only=True)
class Hit(Record):
    """A record in a ranking. `passage` is the part of `text` that matched best, and lies at `span`."""

    rank: int
    score: float
    paths: tuple[str, ...]
    passage: str
    span: tuple[int, int]
    chain: tuple[Step, ...] = ()
    why: dict[str, float] = field(default_factory=dict)
    """What each group of signals added to the score, against an average candidate. Empty past the twentieth hit."""
    answers: float | None = None
    """The reader's chance that it answers the question, now or once. None if it was not read."""
    repeats: int = 1
    """How many of the candidates it stands for, where they differ only in their numbers."""
    agenda: tuple[AgendaItem, ...] = ()
    """The items that came from this turn. One that a call added is a hit by itself, under its own id."""

    @property
    def is_record(self) -> bool:
        """False for an item of the agenda that no record stands behind."""
        return all(item.id != self.id for item in self.agenda)


@dataclass(frozen=True)
class DateRead:
    """A date in the question. `order` is `dmy` or `mdy` where the configured order settled an ambiguous one."""

    text: str
    start: datetime
    end: datetime
    order: str | None = None


@dataclass(frozen=True)
class AnchorRead:
    """The event that a question's time hangs on, and the record that was taken to tell of it."""

    phrase: str
    relation: str
    id: str
    at: datetime


@dataclass(frozen=True)
class Reading:
    """How a question was understood."""

    terms: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    """Names and identifiers that no record mentions."""
    unseen: tuple[str, ...] = ()
    """Every word of the question that no record holds."""
    dates: tuple[DateRead, ...] = ()
    window: tuple[datetime, datetime] | None = None
    anchor: AnchorRead | None = None
    as_of: datetime | None = None
    cues: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """The separate questions in it, if there are several."""


@dataclass(frozen=True)
class Lag:
    """How far the index is behind. It is false when there is nothing to catch up."""

    records: int = 0
    """Records that have no vectors yet, and so are found by their words only, or that wait to be indexed again."""
    seconds: float = 0.0
    """By how long the transcripts being followed have run ahead of what was imported."""

    def __bool__(self) -> bool:
        return bool(self.records or self.seconds)


@dataclass(frozen=True)
class Recall:
    """A verdict and the ranking behind it. `hits` is filled whatever the verdict."""

    verdict: Verdict
    strength: float
    """The probability that the first five hits hold the answer."""
    hits: list[Hit]
    reading: Reading
    lag: Lag
    missing: str | None = None
    """What the record seems to lack, in words, unless the verdict is `found`."""
    notices: tuple[str, ...] = ()
    """Anything that made this search less than it should be, such as a missing model."""
    sessions: tuple[Session, ...] = ()
    """The conversations that answer "Where did we leave off?" or "What did we do on Tuesday?", newest first."""
