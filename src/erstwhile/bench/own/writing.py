"""From a worksheet to questions: an LLM as the writer, blind rewording, and the checks on what was written."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from erstwhile.bench.exams import NO_ANSWER, Question
from erstwhile.bench.exams.files import read_json, reading, write_lines
from erstwhile.bench.exams.folder import each, instant, refuse_repeats
from erstwhile.bench.own import layout
from erstwhile.errors import FormatError, InputError
from erstwhile.language.dates import find_dates
from erstwhile.language.entities import find_entities
from erstwhile.language.terms import TOKEN, terms, word
from erstwhile.memory import Memory
from erstwhile.models import Llm, Models
from erstwhile.settings import Settings
from erstwhile.types import Progress, Record, from_micros, present

COPIED, DERIVABLE = "copies its source", "a fact or belief could answer"
TWIN = "-before"
"""Ends the id of a question that is asked again just before its answer was first said."""
INSTRUCTION = (
    "Someone once mentioned a value while talking about a subject. Write the one short, natural question that they "
    "might ask months later to get that value back. Use your own words where you can. Never put the value in it. "
    "Where a line says what is wanted, the value is the key words of that: ask why (reason), what was done or found "
    "(outcome) or what is required (rule), and name the subject, with any topic, fully enough for one answer."
)
REWORD_INSTRUCTION = "Ask the same question in other words. Keep every name, number and date exactly as it is."
_SCHEMA = {"type": "object", "properties": {"question": {"type": "string", "maxLength": 200}}, "required": ["question"]}
_COPIED_RUN = 4
_TWIN_EVERY = 4
Line = dict[str, Any]


@dataclass
class Collected:
    """The usable questions, and why each of the others was dropped."""

    questions: list[Question] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)


def configured_llm() -> Llm:
    """The language model that the environment names."""
    if llm := Models(Settings()).llm():
        return llm
    raise InputError("--llm", "no language model is configured; set ERSTWHILE_LLM_URL")


def write_questions(folder: Path, llm: Llm, progress: Progress | None = None) -> None:
    """Have `llm` fill in the worksheet's blanks. Like any writer, it sees only the worksheet."""
    fill_in(folder / layout.WORKSHEET, "question", lambda line: _question(llm, INSTRUCTION, _shown(line)), progress)


def start_rewording(folder: Path) -> int:
    """Write a sheet that shows a second writer the questions and nothing else, keeping what it already holds."""
    path = folder / layout.REWORDING
    earlier = _by_id(path) if path.exists() else {}
    written = [line for line in _by_id(folder / layout.WORKSHEET).values() if _entry(line, "question")]
    if not written:
        raise FormatError(f"{folder / layout.WORKSHEET} has no questions to reword yet")
    blanks = ({"id": line["id"], "question": line["question"], "reworded": ""} for line in written)
    write_lines(path, (earlier.get(str(blank["id"]), blank) for blank in blanks))
    return len(written)


def reword_questions(folder: Path, llm: Llm, progress: Progress | None = None) -> None:
    """Have `llm` fill in the rewording sheet."""
    path = folder / layout.REWORDING
    fill_in(path, "reworded", lambda line: _question(llm, REWORD_INSTRUCTION, line["question"]), progress)


def fill_in(path: Path, blank: str, answer: Callable[[Line], str], progress: Progress | None = None) -> None:
    """Answer each line of a sheet whose `blank` is empty. What is done is kept if the writer fails part way."""
    lines = list(_by_id(path).values())
    try:
        for done, line in enumerate(lines, 1):
            if not _entry(line, blank):
                with reading(f"{path}: {line['id']}"):
                    line[blank] = answer(line)
            if progress:
                progress(done, len(lines))
    finally:
        write_lines(path, lines)


def collect(folder: Path, memory: Memory) -> Collected:
    """Join the worksheet, any rewording and the sources. A source that has left the store is an error."""
    about, sources = read_json(folder / layout.ABOUT), _by_id(folder / layout.SOURCES)
    reworded = _by_id(folder / layout.REWORDING) if (folder / layout.REWORDING).exists() else {}
    result, twins = Collected(), []
    for name, line in _by_id(folder / layout.WORKSHEET).items():
        with reading(f"{folder / layout.SOURCES}: {name}"):
            source, first = sources[name], _entry(line, "question")
            text = _entry(reworded.get(name, {}), "reworded") or first
            if fault := _fault(first, text, source["value"]):
                result.dropped[name] = fault
                continue
            if not (record := memory.get(source["record"])):
                raise FormatError(f"{name} cites a record that is not in {memory.location}: {source['record']}")
            flags = (COPIED,) * copies(text, record.text) + (DERIVABLE,) * bool(source["derivable"])
            asked = Question(name, source["family"], text, instant(about["asked_at"]), (record.id,), (), about["scope"])
            result.questions.append(replace(asked, flags=flags))
            twins += [_twin(asked, record)] if source["first_mention"] else []
    result.questions += twins[: len(result.questions) // _TWIN_EVERY]
    return result


def lost(original: str, reworded: str) -> list[str]:
    """The names, numbers and dates of a question that its rewording does not have."""
    now, settings = from_micros(present()), Settings()
    old, new = (find_dates(text, now, zone=settings.zone, order=settings.date_order) for text in (original, reworded))
    dates = [date.text for date in old if (date.start, date.end) not in {(kept.start, kept.end) for kept in new}]
    for date in old:  # a date may be spelt another way
        original = original.replace(date.text, ",")
    names = [entity.text for entity in find_entities(original) if entity.certain]
    numbers = [token for token in TOKEN.findall(original) if token[0].isdigit()]
    return list(dict.fromkeys([text for text in names + numbers if not _says(reworded, text)] + dates))


def copies(question: str, source: str) -> bool:
    """Whether the two share a run of four words of which at least two carry meaning."""
    theirs = set(_runs(source))
    return any(run in theirs and sum(bool(terms(each)) for each in run) >= 2 for run in _runs(question))


def _shown(line: Line) -> str:
    hints = "".join(f"\n{name.title()}: {line[name]}" for name in ("topic", "wanted") if line.get(name))
    return f"Subject: {line['subject']}\nValue: {line['value']}{hints}"


def _runs(text: str) -> list[tuple[str, ...]]:
    words = [word(token).plain for token in TOKEN.findall(text) if token[0].isalnum()]
    return [tuple(words[start : start + _COPIED_RUN]) for start in range(len(words) - _COPIED_RUN + 1)]


def _says(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text, re.IGNORECASE))


def _fault(first: str, text: str, value: str) -> str | None:
    if not first:
        return "left blank"
    if text != first and (missing := lost(first, text)):
        return f"rewording lost {', '.join(missing)}"
    given = [_says(text, part) for part in value.split(", ")]
    return "gives its own answer" if sum(given) > len(given) / 2 else None


def _twin(asked: Question, record: Record) -> Question:
    return Question(asked.id + TWIN, NO_ANSWER, asked.text, record.at - timedelta(seconds=1), scope=asked.scope)


def _by_id(path: Path) -> dict[str, Line]:
    pairs = each(path, lambda line: (str(line["id"]), line))
    refuse_repeats(path, (name for name, _ in pairs))
    return dict(pairs)


def _entry(line: Line, name: str) -> str:
    return str(line.get(name) or "").strip()


def _question(llm: Llm, instruction: str, given: str) -> str:
    reply = json.loads(llm.complete(instruction, given, max_tokens=200, json_schema=_SCHEMA))
    return " ".join(_entry(reply, "question").split()) if isinstance(reply, dict) else ""
