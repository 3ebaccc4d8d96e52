"""Labelled questions and prompts that the reader was not trained on, as exams."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path

from cases import Case
from exam_examples import EXAMS, HELD

from erstwhile.bench.exams import NO_ANSWER, Exam, Question, load
from examples import ended
from examples import load as load_cases

PROMPTS = Path(__file__).with_name("prompts")
PROMPT, PAST = "prompt", "past"
"""Families. A prompt's evidence is what an agent should be shown."""
DOMAINS = ("technical", "personal")
_START = datetime(2026, 1, 5, 9, tzinfo=UTC)
_TECHNICAL = ("coding", "developers", "engineering", "software", "team-logs")
_PERSONAL = ("advice", "asides", "diaries", "home", "notes", "personal")
_LONG, _LONG_HISTORIES = ("advice", "asides", "dense", "drift", "projects"), 6
_BACKGROUND = 70
"""Cases of the other domain, which cannot contradict a case, among which it is asked."""
_ALONE = 0.3
_UNRELATED_EACH = 14


@dataclass(frozen=True)
class Asked(Question):
    """`true` names the records of its own history that nothing has ended."""

    true: tuple[str, ...] = ()


def of_cases() -> Exam:
    """The held cases, each in a scope of its own that inherits the turns of unrelated ones."""
    cases, chance = load_cases(held=True)[0], random.Random(0)
    rows, questions = [], []
    for domain, others in zip(DOMAINS, (_PERSONAL, _TECHNICAL), strict=True):
        background = chance.sample([case for case in cases if case.file in others], _BACKGROUND)
        rows += [row for n, case in enumerate(background) for row in _rows(case, f"{domain}{n}", domain, chance)]
    for number, case in enumerate(cases):
        domain = "technical" if case.file in _TECHNICAL else "personal" if case.file in _PERSONAL else "alone"
        scope = f"{'alone' if chance.random() < _ALONE else domain}/c{number}"
        if case.file in _LONG:  # side by side, as the subjects of one long history are
            scope = f"chats{number % _LONG_HISTORIES}"
        rows += _rows(case, f"c{number}", scope, chance)
        questions += _questions(case, f"c{number}", scope)
    return Exam("cases", "cases", sorted(rows, key=lambda row: row["at"]), questions)


def changes() -> set[tuple[str, str, str]]:
    """Every known change: its exam, and the refs of the earlier and the later record."""
    cases = enumerate(load_cases(held=True)[0])
    found = {("cases", f"c{n}:{old[0]}", f"c{n}:{new[0]}") for n, case in cases for old, new in ended(case)}
    for path in (path for name in HELD if (path := EXAMS / name / "chains.jsonl").exists()):
        chains = (json.loads(line)["versions"] for line in path.read_text().splitlines())
        found |= {(path.parent.name, *pair) for chain in chains for pair in combinations(chain, 2)}
    return found


def _rows(case: Case, name: str, scope: str, chance: random.Random) -> Iterator[dict]:
    at, session = _START + timedelta(days=chance.randrange(30)), ""
    for number, turn in enumerate(case.turns):
        at += timedelta(days=chance.randint(3, 45)) if turn.opens else timedelta(minutes=1)
        session = f"{name}-{number}" if turn.opens else session
        speaker = {"u": "user", "a": "assistant"}.get(turn.speaker, turn.speaker)
        voice = {"speaker": speaker, "source": "agent" if turn.speaker == "a" else "operator", "kind": "message"}
        yield {"ref": f"{name}:{number}", "text": turn.text, "at": at, "session": session, "scope": scope} | voice


def _questions(case: Case, name: str, scope: str) -> Iterator[Asked]:
    changes = ended(case)
    true = tuple(f"{name}:{n}" for n in range(len(case.turns)) if all(old[0] != n for old, _ in changes))
    for number, (kind, text, listed) in enumerate(case.asks):
        stale = {old[0] for old, new in changes if new in listed and kind != "h"}
        evidence = {turn for turn, _ in listed} - stale
        family = {"q": "current", "h": PAST, "n": NO_ANSWER, "p": PROMPT}[kind]
        refs = (tuple(f"{name}:{turn}" for turn in sorted(turns)) for turns in (evidence, stale))
        flags = (case.file, case.kind)
        yield Asked(f"{name}.{number}", family, text, _START + timedelta(days=420), *refs, scope, flags, true)


def of_own_exams() -> Iterator[Exam]:
    """The exams that the reader never sees, with their prompts among the questions, and two small stores of notes."""
    for exam in (*(exam for name in HELD for exam in load(EXAMS / name)), *map(_notes, ("webshop", "jottings"))):
        now = exam.rows[-1]["at"] + timedelta(days=1)
        labelled = [line.split(" | ", 1) for line in _lines(exam.name) if " | " in line]
        labelled += [("", text) for text in random.Random(exam.name).sample(_lines("unrelated"), _UNRELATED_EACH)]
        prompts = [Question(one.id, PROMPT, one.text, one.now, one.relevant) for one in exam.prompts]
        prompts += [Question(text, PROMPT, text, now, tuple(refs.split())) for refs, text in labelled]
        yield replace(exam, questions=[*exam.questions, *prompts], prompts=[])


def _lines(name: str) -> list[str]:
    path = PROMPTS / f"{name}.txt"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [line.replace("\\n", "\n") for line in text.splitlines() if not line.startswith("#")]


def _notes(name: str) -> Exam:
    said = [found.groups() for line in _lines(name) if (found := re.fullmatch(r"(r\d+) (\w+): (.*)", line))]
    rows = [
        {"ref": ref, "source": source, "text": text, "session": ref, "kind": "note", "at": _START + timedelta(day)}
        for day, (ref, source, text) in enumerate(said)
    ]
    return Exam(name, name, rows, [])
