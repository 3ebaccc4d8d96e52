"""A long history of distinct chat turns, cut from the real sentences of some exams."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from erstwhile.bench.exams import Exam
from erstwhile.errors import InputError

_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
_START, _LENGTH = datetime(2022, 3, 1, tzinfo=UTC), timedelta(days=730)
_SESSION_TURNS = 24
_PEOPLE = ("Caroline", "Tomas", "Priya", "Wen", "Maria", "Idris", "John", "Noor")
_SHORTEST_TURN, _TURN_TARGETS = 5, (6, 28)  # a turn overshoots its target by half a sentence: 25 words on average
_MOST_REPEATS = 1_000


@dataclass(frozen=True)
class Material:
    """Distinct sentences in their original order, and distinct questions in a shuffled one."""

    sentences: list[str]
    questions: list[str]


def gather(exams: Iterable[Exam]) -> Material:
    """What a corpus is made from."""
    sentences: dict[str, None] = {}
    questions: dict[str, None] = {}
    for exam in exams:
        questions.update(dict.fromkeys(question.text for question in exam.questions))
        for row in exam.rows:
            pieces = (piece.strip() for piece in _BREAK.split(row["text"]))
            sentences.update((piece, None) for piece in pieces if 2 <= piece.count(" ") < 60)
    if not sentences or not questions:
        raise InputError("paths", "these exams have no sentences or no questions to time")
    return Material(list(sentences), random.Random(0).sample(list(questions), len(questions)))


def texts(sentences: Sequence[str]) -> Iterator[str]:
    """Distinct turns: runs of consecutive sentences, and random combinations once those are used up."""
    chance = random.Random(0)
    supply = _supply(sentences, chance)
    seen: set[str] = set()
    repeats = 0
    while repeats < _MOST_REPEATS:
        target, words, parts = chance.randint(*_TURN_TARGETS), 0, []
        while words < max(target, _SHORTEST_TURN):
            parts.append(next(supply))
            words += parts[-1].count(" ") + 1
        text = " ".join(parts)
        repeats = repeats + 1 if text in seen else 0
        if not repeats:
            seen.add(text)
            yield text
    raise InputError("size", f"these exams give only {len(seen):,} distinct turns; name larger ones")


def turn(text: str, number: int, size: int) -> dict[str, Any]:
    """The row for turn `number` of a history whose first `size` turns span two years."""
    session, place = divmod(number, _SESSION_TURNS)
    step = _LENGTH / size
    at = _START + step * session * _SESSION_TURNS + min(step, timedelta(seconds=40)) * place
    person = _PEOPLE[session % len(_PEOPLE)]
    speaker, source = ("assistant", "agent") if place % 2 else (person, "operator")
    return {"text": text, "at": at, "session": f"s{session}", "speaker": speaker, "source": source, "kind": "message"}


def _supply(sentences: Sequence[str], chance: random.Random) -> Iterator[str]:
    yield from sentences
    while True:
        yield chance.choice(sentences)
