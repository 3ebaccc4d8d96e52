"""The values that cross the public surface: records and their labels."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, date, datetime, timedelta
from enum import Enum, StrEnum
from os import PathLike
from typing import Any

When = datetime | date | str
"""A time as callers give it. Naive values are read in the configured zone."""

Progress = Callable[[int, int | None], None]
"""Told how much of some long work is done, and its total where that is known."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000
"""A day in microseconds, the unit of every stored instant."""


class Source(StrEnum):
    """Who stands behind a record."""

    OPERATOR = "operator"
    VERIFIED = "verified"
    TOOL = "tool"
    AGENT = "agent"
    INFERRED = "inferred"
    EXTERNAL = "external"

    @property
    def authority(self) -> float:
        """A newer claim replaces an older one only if its authority is at least as high."""
        return _AUTHORITY[self]


_AUTHORITY = dict(zip(Source, (1.0, 0.8, 0.65, 0.5, 0.35, 0.2), strict=True))


class Kind(StrEnum):
    """What sort of text a record is."""

    MESSAGE = "message"
    NOTE = "note"
    BELIEF = "belief"
    DOC = "doc"


class State(StrEnum):
    """Whether a record still holds."""

    CURRENT = "current"
    SUPERSEDED = "superseded"
    DISPUTED = "disputed"
    RETIRED = "retired"


@dataclass(frozen=True, kw_only=True)
class Record:
    """Something that was said, word for word, and how it stood when it was read."""

    id: str
    text: str
    at: datetime
    speaker: str | None
    session: str | None
    source: Source
    kind: Kind
    scope: str | None
    ref: str | None
    origin: str | None
    recorded_at: datetime
    expires_at: datetime | None
    meta: dict[str, Any]
    state: State = State.CURRENT
    superseded_by: str | None = None
    disputes: tuple[str, ...] = ()
    """Ids of the records that this one conflicts with, whichever of them is the weaker."""
    valid_from: datetime | None = None
    valid_to: datetime | None = None


@dataclass
class Written:
    """What a batch or an import did. `problems` are failures; `notes` are things passed over for a good reason."""

    added: int = 0
    unchanged: int = 0
    skipped: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def absorb(self, other: "Written") -> None:
        """Add another result to this one."""
        self.added += other.added
        self.unchanged += other.unchanged
        self.skipped += other.skipped
        self.problems += other.problems
        self.notes += other.notes


def to_micros(instant: datetime) -> int:
    """An aware instant as the store keeps it."""
    return (instant - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    """A stored instant, in UTC."""
    return _EPOCH + timedelta(microseconds=micros)


def optional_instant(micros: int | None) -> datetime | None:
    """`from_micros` for a column that may be null."""
    return None if micros is None else from_micros(micros)


def present() -> int:
    """The real present, in microseconds."""
    return to_micros(datetime.now(UTC))


def plain(value: Any) -> Any:
    """Any result as JSON-ready data, under its own field names."""
    if is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in fields(value) if not f.name.startswith("_")}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    return str(value) if isinstance(value, PathLike) else value
