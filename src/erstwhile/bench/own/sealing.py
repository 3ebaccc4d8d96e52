"""Split an exam in two, put its key in a file of its own, and count every look at the held-out part."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path

from erstwhile.bench.configs import DEFAULT
from erstwhile.bench.exams import Question
from erstwhile.bench.exams.files import read_json, read_lines, reading, write_lines, write_text
from erstwhile.bench.exams.folder import MESSAGES, QUESTIONS, each, question, read_folder, read_questions
from erstwhile.bench.own import drafting, layout, writing
from erstwhile.bench.papers import Paper, exam_paper, open_own
from erstwhile.errors import FormatError, InputError
from erstwhile.memory import Memory


@dataclass(frozen=True)
class Sealed:
    """How many questions each part got, how many carry each flag, and why the others were dropped."""

    development: int
    held_out: int
    unanswerable: int
    flagged: dict[str, int]
    dropped: dict[str, str]


def digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with reading(path):
        return sha256(path.read_bytes()).hexdigest()


def store_of(folder: Path, db: str | None) -> str | None:
    """The store that the caller names, else the one that the exam was made on, else None for the default."""
    if db or not (folder / layout.ABOUT).exists():
        return db
    with reading(folder / layout.ABOUT):
        recorded = read_json(folder / layout.ABOUT)["store"]
    return None if recorded is None else str(recorded)


def seal(folder: Path, db: str | None = None, *, held_share: float = 0.5, seed: int = 0) -> Sealed:
    """Seal a filled-in worksheet, or a `questions.jsonl`. An exam is sealed once, or its held-out part is not held."""
    if (folder / layout.SEAL).exists():
        raise InputError("folder", f"{folder} is already sealed; draft a new exam for a new split")
    collected = _unsealed(folder, db)
    questions = collected.questions
    held = _held_out(questions, held_share, seed)
    parts = {name: [q for q in questions if (q.id in held) == (name == "held-out")] for name in layout.SPLITS}
    for name, part in parts.items():
        if not any(asked.evidence for asked in part):
            reasons = "; ".join(dict.fromkeys(collected.dropped.values()))[:200] or "none"
            counts = f"{len(questions)} usable questions, {len(collected.dropped)} dropped ({reasons})"
            raise FormatError(f"the {name} split of {folder} would be empty: {counts}")
    for name, part in parts.items():
        write_lines(folder / layout.SPLITS[name], map(_without_key, part))
    write_lines(folder / layout.KEY, map(_key, questions))
    names = [*layout.SPLITS.values(), layout.KEY, *([MESSAGES] if (folder / MESSAGES).exists() else [])]
    write_text(folder / layout.SEAL, json.dumps({name: digest(folder / name) for name in names}, indent=2))
    flags = [flag for asked in questions for flag in asked.flags]
    flagged = {flag: flags.count(flag) for flag in sorted(set(flags))}
    unanswerable = sum(not asked.evidence for asked in questions)
    return Sealed(len(questions) - len(held), len(held), unanswerable, flagged, collected.dropped)


def check_seal(folder: Path) -> dict[str, str]:
    """The hash of each sealed file, none of which may have changed."""
    if not (folder / layout.SEAL).exists():
        raise FormatError(f"{folder} is not sealed; run `erstwhile bench seal` on it first")
    with reading(folder / layout.SEAL):
        hashes: dict[str, str] = dict(read_json(folder / layout.SEAL).items())
    for name, expected in hashes.items():
        if digest(folder / name) != expected:
            raise FormatError(f"{folder / name} has changed since it was sealed")
    return hashes


def sealed_paper(folder: Path, split: str, db: str | None, stores: Path) -> Paper:
    """One part of a sealed exam. The caller reports each use of the held-out part to `count_run`."""
    check_seal(folder)
    key = {line.get("id"): line for _, line in read_lines(folder / layout.KEY)}
    questions = each(folder / layout.SPLITS[split], lambda line: question(line | key[line["id"]]))
    if not questions:
        raise FormatError(f"the {split} split of {folder} is empty")
    paper = paper_of(folder, questions, db, stores)
    return replace(paper, set=f"{paper.set}, {split}", prompts=paper.prompts if split == "development" else ())


def paper_of(folder: Path, questions: list[Question], db: str | None, stores: Path) -> Paper:
    """Questions about the folder's own messages or, if it has none, about a store."""
    if (folder / MESSAGES).exists():
        return exam_paper(read_folder(folder, questions), stores)
    opener = partial(open_own, store_of(folder, db))
    with opener(DEFAULT) as memory:
        return Paper(folder.resolve().name, opener, _cited_by_id(memory, questions))


def count_run(folder: Path, purpose: str) -> int:
    """Note a run on the held-out part, and say which one it is, counting from 1."""
    path = folder / layout.RUNS
    with reading(path), path.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"at": datetime.now(UTC).isoformat(), "purpose": purpose}) + "\n")
    return sum(1 for _ in read_lines(path))


def run_notice(number: int) -> str:
    """What a reader should know about the `number`th run on a held-out part."""
    caution = "" if number == 1 else " Choices made after the earlier ones are no longer tested blind."
    return f"This is run {number} on the held-out part.{caution}"


def _unsealed(folder: Path, db: str | None) -> writing.Collected:
    if (folder / MESSAGES).exists():
        return writing.Collected(read_folder(folder).questions)
    if not (folder / layout.WORKSHEET).exists() and not (folder / QUESTIONS).exists():
        raise FormatError(f"{folder} holds no {layout.WORKSHEET}; `erstwhile bench draft` writes one")
    with open_own(store_of(folder, db), DEFAULT) as memory:
        if (folder / layout.WORKSHEET).exists():
            return writing.collect(folder, memory)
        questions = _cited_by_id(memory, read_questions(folder / QUESTIONS))
        write_text(folder / layout.ABOUT, json.dumps({"store": drafting.findable(memory.location)}))
        return writing.Collected(questions)


def _cited_by_id(memory: Memory, questions: Sequence[Question]) -> list[Question]:
    """The same questions with any refs turned into ids, all of which must be in the store."""
    cited = {name for asked in questions for name in asked.evidence + asked.stale}
    ids = {name: name for name in cited if memory.get(name)}
    if refs := cited - ids.keys():
        for record in (found for found in memory.records() if found.ref in refs):
            if ids.setdefault(str(record.ref), record.id) != record.id:
                raise FormatError(f"the ref {record.ref!r} names several records in {memory.location}; cite an id")
    for asked in questions:
        if missing := [name for name in asked.evidence + asked.stale if name not in ids]:
            raise FormatError(f"{asked.id} cites records that are not in {memory.location}: {', '.join(missing)}")
    by_id = ids.__getitem__
    return [replace(q, evidence=tuple(map(by_id, q.evidence)), stale=tuple(map(by_id, q.stale))) for q in questions]


def _groups(questions: Iterable[Question]) -> list[list[Question]]:
    """Questions that share evidence or wording, which must not fall on both sides of the split."""
    groups: list[tuple[set[str], list[Question]]] = []
    for asked in questions:
        marks, members = {asked.text, *asked.evidence}, [asked]
        for joined in [group for group in groups if group[0] & marks]:
            groups.remove(joined)
            marks, members = marks | joined[0], joined[1] + members
        groups.append((marks, members))
    return [members for _, members in groups]


def _held_out(questions: Sequence[Question], share: float, seed: int) -> set[str]:
    """Deal the groups out family by family, so that both parts get some of each."""
    groups = _groups(questions)
    random.Random(seed).shuffle(groups)
    held: set[str] = set()
    dealt = 0
    for group in sorted(groups, key=lambda members: members[-1].family):
        dealt += len(group)
        if len(held) + len(group) / 2 <= dealt * share:
            held.update(asked.id for asked in group)
    return held


def _without_key(asked: Question) -> dict[str, object]:
    return {"id": asked.id, "question": asked.text, "asked_at": asked.now, "scope": asked.scope}


def _key(asked: Question) -> dict[str, object]:
    cited = {"evidence": asked.evidence, "stale": asked.stale}
    return {"id": asked.id, "family": asked.family, **cited, "flags": asked.flags}
