"""The exam folder: `messages.jsonl`, `questions.jsonl` and, optionally, `prompts.jsonl`."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from erstwhile.bench.exams.files import read_lines, reading
from erstwhile.bench.exams.shapes import Exam, Prompt, Question
from erstwhile.errors import FormatError

MESSAGES, QUESTIONS, PROMPTS = "messages.jsonl", "questions.jsonl", "prompts.jsonl"
TEMPLATED = "TEMPLATED"
"""A file of this name marks an exam as generated, and its figures are then labelled so."""
T = TypeVar("T")


def read_folder(folder: Path, questions: list[Question] | None = None) -> Exam:
    """The exam in a folder, checked to cite only its own messages. `questions` stand in for the folder's own."""
    rows = sorted(each(folder / MESSAGES, _row), key=lambda row: row["at"])
    questions = read_questions(folder / QUESTIONS) if questions is None else questions
    prompts = each(folder / PROMPTS, _prompt) if (folder / PROMPTS).exists() else []
    refuse_repeats(folder / MESSAGES, (row["ref"] for row in rows))
    known = {row["ref"] for row in rows}
    for asked in questions:
        _refuse_missing(f"{folder}: question {asked.id}", asked.evidence + asked.stale, known)
    for prompt in prompts:
        _refuse_missing(f"{folder}: prompt {prompt.id}", prompt.relevant, known)
    name = folder.resolve().name
    return Exam(f"{name} (templated)" if (folder / TEMPLATED).exists() else name, name, rows, questions, prompts)


def read_questions(path: Path) -> list[Question]:
    """The questions in a file, of which there must be some."""
    questions = each(path, question)
    if not questions:
        raise FormatError(f"{path} holds no questions")
    refuse_repeats(path, (asked.id for asked in questions))
    return questions


def each(path: Path, read: Callable[[dict[str, Any]], T]) -> list[T]:
    """`read` of every line of a JSON Lines file."""
    values = []
    for place, line in read_lines(path):
        with reading(place):
            values.append(read(line))
    return values


def question(line: dict[str, Any]) -> Question:
    """A line of `questions.jsonl`."""
    cited = _refs(line["evidence"]), _refs(line.get("stale", []))
    asked = str(line["id"]), str(line.get("family", "question")), _text(line["question"])
    return Question(*asked, instant(line.get("asked_at")), *cited, line.get("scope"), _refs(line.get("flags", [])))


def instant(text: str | None) -> datetime | None:
    """An ISO time, in UTC unless it says otherwise."""
    if text is None:
        return None
    value = datetime.fromisoformat(text)
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def refuse_repeats(path: Path, ids: Iterable[str]) -> None:
    """Fail if two lines of a file share an id."""
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise FormatError(f"{path}: the id {repeated[0]!r} is used more than once")


def _refuse_missing(place: str, cited: Iterable[str], known: Container[str]) -> None:
    if missing := [ref for ref in cited if ref not in known]:
        raise FormatError(f"{place} cites records that are not in {MESSAGES}: {', '.join(missing)}")


def _row(line: dict[str, Any]) -> dict[str, Any]:
    optional: dict[str, Any] = {name: line[name] for name in ("session", "speaker", "source", "scope") if name in line}
    said = {"ref": str(line["id"]), "text": _text(line["text"]), "at": instant(_text(line["at"]))}
    return {**said, "kind": "message", **optional}


def _prompt(line: dict[str, Any]) -> Prompt:
    asked = str(line["id"]), _text(line["prompt"]), instant(line.get("asked_at"))
    return Prompt(*asked, _refs(line["relevant"]), line.get("session"))


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected some text, not {value!r:.60}")
    return value


def _refs(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError(f"expected a list of ids, not {value!r:.60}")
    return tuple(dict.fromkeys(map(str, value)))
