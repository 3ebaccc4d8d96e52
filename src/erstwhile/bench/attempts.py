"""Put a question or a prompt to a memory, through its public calls, and note what came back."""

import time
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from erstwhile.bench.configs import Config
from erstwhile.bench.exams import Prompt, Question
from erstwhile.errors import ModelError
from erstwhile.language.display import one_line
from erstwhile.language.terms import matched_spans
from erstwhile.memory import Memory
from erstwhile.recall.results import Hit
from erstwhile.types import Record

DEPTH = 10
_SHOWN_CHARACTERS, _SEARCHED_CHARACTERS = 400, 50_000


@dataclass(frozen=True)
class Moment:
    """A record as a report or a judge is shown it."""

    id: str
    at: datetime
    speaker: str | None
    text: str

    @classmethod
    def of(cls, record: Record, question: str) -> "Moment":
        """A record cut to a readable length, around the place with most of the question's words."""
        text = record.passage if isinstance(record, Hit) else record.text[:_SEARCHED_CHARACTERS]
        starts = [start for start, _ in matched_spans(text, question)] if len(text) > _SHOWN_CHARACTERS else []
        densest = max(starts, key=lambda at: bisect(starts, at + _SHOWN_CHARACTERS) - bisect(starts, at), default=0)
        cut = text.rfind(" ", 0, max(densest - 40, 0)) + 1
        return cls(record.id, record.at, record.speaker, "…" * bool(cut) + one_line(text[cut:], _SHOWN_CHARACTERS))


@dataclass(frozen=True)
class Attempt:
    """One system's answer. `ranked` names records as the question's key does. None means that it has no such thing."""

    question: Question
    ranked: tuple[str, ...]
    verdict: str | None = None
    strength: float | None = None
    traceable: float | None = None
    milliseconds: float = 0.0


@dataclass(frozen=True)
class Serving:
    """The records that `context` put in front of a prompt."""

    prompt: Prompt
    shown: tuple[str, ...]


def attempt(memory: Memory, config: Config, question: Question, depth: int = DEPTH) -> Attempt:
    """Ask one question. The memory sees its text, time and scope, and never its family or its key."""
    started = time.perf_counter()
    result = memory.recall(
        question.text,
        k=depth,
        now=question.now,
        scope=question.scope,
        paths=config.paths,
        history=config.history,
        deep=config.deep,
    )
    milliseconds = (time.perf_counter() - started) * 1000
    if result.notices and not {"semantic", "reader"} & set(config.off):
        raise ModelError(f"{config.name} cannot be measured: {result.notices[0]}")
    ranked = tuple(name_in(question.evidence + question.stale, hit) for hit in result.hits)
    return Attempt(question, ranked, result.verdict, result.strength, traceable(memory, result.hits), milliseconds)


def serving(memory: Memory, prompt: Prompt) -> Serving:
    """Ask for one prompt's context. With no session, no state is kept from one prompt to the next.

    A prompt that is among the exam's messages is still read with its conversation, whose own turns do not count.
    """
    hits = memory.context(prompt.text, now=prompt.now).hits
    hits = [hit for hit in hits if prompt.session is None or hit.session != prompt.session]
    return Serving(prompt, tuple(name_in(prompt.relevant, hit) for hit in hits))


def name_in(cited: Sequence[str], record: Record) -> str:
    """A record's ref if a key cites it so, and otherwise its id."""
    return record.ref if record.ref is not None and record.ref in cited else record.id


def traceable(memory: Memory, hits: Sequence[Hit]) -> float | None:
    """The share of hits that lead back to a stored record with the same words, time, voice and origin."""
    return sum(_leads_back(hit, memory.get(hit.id)) for hit in hits) / len(hits) if hits else None


def _leads_back(hit: Hit, stored: Record | None) -> bool:
    if stored is None or not stored.origin or stored.text[slice(*hit.span)] != hit.passage:
        return False
    return all(getattr(hit, name) == getattr(stored, name) for name in ("text", "at", "speaker", "source", "origin"))
