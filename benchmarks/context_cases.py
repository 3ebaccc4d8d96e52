"""The labelled prompts that the relevance models are fitted on, each with its candidates from a real store."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory
from erstwhile.bench.exams import Exam, Prompt, open_exam
from erstwhile.context import selection
from erstwhile.language import prompts
from erstwhile.store.protocol import View
from erstwhile.types import to_micros

FOLDER = Path(__file__).with_name("context_prompts")
SMALL_STORES = ("webshop", "jottings")
_ASKED_NOW = ("current", "paraphrase", "exact")
_RECORD = re.compile(r"(r\d+) (\w+): (.*)")
_UNRELATED_EACH = 14
_QUESTIONS_EACH = 20
_TINY = 3


@dataclass
class Case:
    """`kind` is `exam` for an exam's own prompts, `extra` for those in FOLDER, `question` or `tiny`."""

    exam: str
    kind: str
    gist: prompts.Gist
    relevant: frozenset[str]
    pools: dict[str, list[selection.Pool]]
    """The candidates in each way of opening the store."""


VARIANTS = {"models": (), "keywords": ("semantic", "tokens")}


def lines(name: str) -> list[str]:
    """A file's lines without comments, or none if there is no such file."""
    path = FOLDER / f"{name}.txt"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [line.replace("\\n", "\n") for line in text.splitlines() if not line.startswith("#")]


def small_store(name: str) -> Exam:
    """One of `SMALL_STORES`, with a session for each record."""
    start = datetime(2026, 3, 2, tzinfo=UTC)
    said = [found.groups() for found in map(_RECORD.fullmatch, lines(name)) if found]
    rows = [
        {"ref": ref, "source": source, "text": text, "session": ref, "kind": "message", "at": start + timedelta(day)}
        for day, (ref, source, text) in enumerate(said)
    ]
    return Exam(name, name, rows, [])


def cases(exam: Exam, folder: Path) -> list[Case]:
    """Every case of one exam."""
    asked = list(_asked(exam, random.Random(exam.name)))
    found = [Case(exam.name, kind, prompts.read(one.text), frozenset(one.relevant), {}) for kind, one, _ in asked]
    for variant, off in VARIANTS.items():
        with open_exam(exam, folder, (*off, "tracing")) as memory:
            for case, (_, prompt, sessions) in zip(found, asked, strict=True):
                case.pools[variant] = _pools(memory, case.gist, prompt, sessions)
    return found


def _pools(memory: Memory, gist: prompts.Gist, prompt: Prompt, sessions: Sequence[str]) -> list[selection.Pool]:
    view = View(now=prompt.now and to_micros(prompt.now), sessions=tuple(sessions))
    return selection.gather(memory.engine, view, gist, lambda _: False, [])


def _asked(exam: Exam, chance: random.Random) -> Iterator[tuple[str, Prompt, Sequence[str]]]:
    """Each prompt's kind, and the sessions that it may see if it stands for a tiny store."""
    now = exam.rows[-1]["at"] + timedelta(days=1)
    labelled = [line.split(" | ", 1) for line in lines(exam.name) if " | " in line]
    extra = [Prompt("", text, now, tuple(refs.split())) for refs, text in labelled]
    extra += [Prompt("", text, now) for text in chance.sample(lines("unrelated"), _UNRELATED_EACH)]
    questions = [one for one in exam.questions if one.family in _ASKED_NOW]
    yield from (("exam", prompt, ()) for prompt in exam.prompts)
    yield from (("extra", prompt, ()) for prompt in extra)
    for one in chance.sample(questions, min(len(questions), _QUESTIONS_EACH)):
        yield "question", Prompt("", one.text, one.now, one.evidence), ()
    homes = {row["ref"]: row["session"] for row in exam.rows}
    sessions = sorted(set(homes.values()))
    for prompt in [*exam.prompts, *extra][:: 1 if len(sessions) == len(homes) else 3]:
        seen = chance.sample(sessions, _TINY if len(sessions) == len(homes) else 1)
        if prompt.relevant and chance.random() < 2 / 3:
            seen[0] = homes[prompt.relevant[0]]
        yield "tiny", replace(prompt, relevant=tuple(ref for ref in prompt.relevant if homes[ref] in seen)), seen
