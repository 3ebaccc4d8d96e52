"""Lay stories out over a year, and write them as an exam folder."""

import random
from collections import Counter
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

from erstwhile.bench.exams import Exam, Question
from erstwhile.bench.exams.files import write_lines, write_text
from erstwhile.bench.exams.folder import MESSAGES, QUESTIONS, TEMPLATED
from erstwhile.bench.stress.stories import DAYS, START, Story, Teller
from erstwhile.errors import InputError

SMALLEST = 30
"""Enough messages for one story of each kind."""
_SPEAKERS = ("Ada", "Bo", "Chidi", "Dara")
_SESSION_TURNS = 20


def generate(size: int, seed: int = 0, per_family: int = 25) -> Exam:
    """Exactly `size` messages. The stories past those that are asked about are there as hard negatives."""
    if size < SMALLEST:
        raise InputError("size", f"{size} is below the smallest corpus, of {SMALLEST} messages")
    chance = random.Random(seed)
    rows: list[dict[str, Any]] = []
    questions: list[Question] = []
    counts: Counter[str] = Counter()
    templates = cycle(Teller(chance).templates)
    while (room := size - len(rows)) > 0:
        story = next(templates)()
        refs = [f"m{len(rows) + place + 1}" for place in range(len(story.lines))]
        if len(story.lines) <= room:
            questions += _asked(story, refs, counts, per_family)
        rows += [_row(ref, *line, chance) for ref, line in zip(refs[:room], story.lines, strict=False)]
    rows.sort(key=lambda row: row["at"])
    for number, row in enumerate(rows):
        row["session"] = f"{row['at']:%Y-%m-%d}/{number // _SESSION_TURNS}"
    return Exam("stress (templated)", "stress", rows, questions)


def write_exam(exam: Exam, folder: Path) -> None:
    """Write a generated exam into a folder that holds no other, marked as templated."""
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError("folder", f"{folder} is not empty; name a new folder")
    write_text(folder / TEMPLATED, "Generated from templates. Never quote its scores as a measure of recall.\n")
    fields = ("at", "session", "speaker", "source", "text")
    write_lines(folder / MESSAGES, ({"id": row["ref"], **{name: row[name] for name in fields}} for row in exam.rows))
    write_lines(folder / QUESTIONS, map(_line, exam.questions))


def _row(ref: str, day: int, text: str, chance: random.Random) -> dict[str, Any]:
    at = START + timedelta(days=day, seconds=chance.randrange(8 * 3600))
    return {
        "ref": ref,
        "text": text,
        "at": at,
        "speaker": chance.choice(_SPEAKERS),
        "source": "operator",
        "kind": "message",
    }


def _asked(story: Story, refs: list[str], counts: Counter[str], most: int) -> list[Question]:
    questions = []
    for family, text, evidence, stale in story.questions:
        counts[family] += 1
        if counts[family] <= (most if evidence else 2 * most):
            cited = tuple(refs[place] for place in evidence), tuple(refs[place] for place in stale)
            questions.append(Question(f"{family}-{counts[family]}", family, text, START + timedelta(DAYS + 10), *cited))
    return questions


def _line(asked: Question) -> dict[str, object]:
    cited = {"evidence": asked.evidence, "stale": asked.stale}
    return {"id": asked.id, "family": asked.family, "question": asked.text, "asked_at": asked.now, **cited}
