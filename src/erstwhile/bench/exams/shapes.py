"""What every exam format is read into."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

NO_ANSWER = "no_answer"


@dataclass(frozen=True)
class Question:
    """`evidence` names every record that the answer needs, by ref or id, and is empty if there is no answer.

    `stale` names versions that did not hold at the time in question.
    """

    id: str
    family: str
    text: str
    now: datetime | None
    evidence: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    scope: str | None = None
    flags: tuple[str, ...] = ()
    """Reasons to report the question apart, such as wording copied from its source."""


@dataclass(frozen=True)
class Prompt:
    """What an agent is told at the start of a turn, and the records that it should be shown."""

    id: str
    text: str
    now: datetime | None
    relevant: tuple[str, ...] = ()
    session: str | None = None
    """The conversation that it was typed in, whose own turns do not count as shown."""


@dataclass(frozen=True)
class Exam:
    """One store's worth of `rows`, for `remember_many` and in time order, with what is asked of it."""

    set: str
    name: str
    rows: list[dict[str, Any]] = field(repr=False)
    questions: list[Question] = field(repr=False)
    prompts: list[Prompt] = field(default_factory=list, repr=False)
