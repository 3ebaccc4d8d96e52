"""Examples from whole exams: their evidence, and as hard negatives the turns that recall wrongly proposes."""

import json
import random
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path

from erstwhile.bench.exams import Exam, Question, load, open_exam
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import STATEMENT_WORDS, Input, Turn
from examples import Example, answering, cut

EXAMS = Path(__file__).parents[1] / "benchmarks" / "exams"
HELD = ("campus", "cook", "lab", "notes-home", "studio", "vet", "widow")
"""The project's exams that the reader never sees."""
_BY_DATE = ("window", "anchored", "event", "fused")
"""Families whose evidence is told apart by time, which the reader is not shown."""


def turns_by_ref(exam: Exam) -> dict[str, Turn]:
    turns, said, session = {}, [], None
    for row in exam.rows:
        said = said[-2:] if row.get("session") and row.get("session") == session else []
        session, agent = row.get("session"), row.get("source") == "agent" and row.get("kind") == "message"
        speaker = "assistant" if agent else (row.get("speaker") or "user").split()[0]
        turns[row["ref"]] = Turn(speaker, row["text"], " ".join(said))
        said.append(row["text"])
    return turns


def proposed(exam: Exam, stores: Path) -> dict[str, list[str]]:
    """The first hits for each question with the reader off. They are kept beside the store."""
    kept = stores / f"{exam.name}.proposed.json"
    if not kept.exists():
        with open_exam(exam, stores, ["reader"], consolidate=False) as memory:
            asked = [*exam.questions, *exam.prompts]
            hits = {one.id: [hit.ref for hit in memory.recall(one.text, now=one.now, k=8).hits] for one in asked}
        kept.write_text(json.dumps(hits))
    return json.loads(kept.read_text())


def of_own_exams(stores: Path, chance: random.Random) -> Iterator[Example]:
    for folder in sorted(path for path in EXAMS.iterdir() if path.name not in HELD):
        (exam,) = load(folder)
        turns, hits = turns_by_ref(exam), proposed(exam, stores)
        lines = (folder / "chains.jsonl").read_text().splitlines() if (folder / "chains.jsonl").exists() else []
        chains = [[ref for ref in json.loads(line)["versions"] if ref in turns] for line in lines]
        for question in exam.questions:
            if question.family not in _BY_DATE and (question.family != "as_of" or chance.random() < 0.3):
                yield from _of_question(question, turns, hits[question.id], chains, chance)
        for prompt in exam.prompts:
            labels = dict.fromkeys(hits[prompt.id][:4], 0.0) | dict.fromkeys(prompt.relevant, 1.0)
            versions = {ref for chain in chains if set(chain) & set(prompt.relevant) for ref in chain}
            for ref, label in labels.items():
                yield from answering(turns[ref], prompt.text, 1.0 if ref in versions else label)
        for old, new in (pair for chain in chains for pair in pairwise(chain)):
            yield Example(Input(cut(turns[new]), "", cut(turns[old])), {"ends": 1.0})


def _of_question(
    question: Question, turns: dict[str, Turn], hits: list[str], chains: list[list[str]], chance: random.Random
) -> Iterator[Example]:
    text, evidence = question.text, list(question.evidence)
    versioned = question.family in ("current", "as_of", "history")
    chain = next((chain for chain in chains if set(chain) & set(evidence)), []) if versioned else []
    wrong = [ref for ref in hits if ref not in {*evidence, *chain, *question.stale}]
    wrong = chance.sample(wrong[:5], min(2, len(wrong)))
    for ref in evidence:
        yield from answering(turns[ref], text, 0.8 if question.family in ("multihop", "association") else 1.0)
    for ref in chance.sample(chain, min(2, len(chain))):
        if ref not in evidence:
            yield from answering(turns[ref], text, 0.6 if question.family == "history" else 1.0)
    for ref in wrong:
        yield from answering(turns[ref], text, 0.0)
    order = list(turns).index

    def pair(refs: tuple[str, str], question: str, targets: dict[str, float]) -> Example:
        size = STATEMENT_WORDS + 8
        earlier, later = (cut(turns[ref], size) for ref in sorted(refs, key=order))
        return Example(Input(later, question, earlier), targets)

    if len(chain) > 1 and question.family != "history":
        yield pair(chance.choice(list(pairwise(chain))), text, {"ends": 1.0})
        for ref in wrong[:1]:
            yield pair((chance.choice(chain), ref), chance.choice([text, text, ""]), {"ends": 0.0})
    if question.family == "causal":
        for refs in combinations(evidence, 2):
            yield pair(refs, "", {"causes": 1.0})
        for ref in wrong:
            yield pair((chance.choice(evidence), ref), "", {"causes": 0.0})


def of_longmemeval(path: Path, chance: random.Random) -> tuple[list[Example], list[Turn]]:
    """Examples from every second question, and other turns of those histories. The rest are left for measuring."""
    examples, others = [], []
    for exam in list(load(path))[::2]:
        turns = turns_by_ref(exam)
        others += [cut(turn, 70) for turn in chance.sample(list(turns.values()), 20)]
        for question in exam.questions:
            wanted, sessions = set(terms(question.text)), {ref.partition(":")[0] for ref in question.evidence}
            # Turns beside the evidence often repeat it without being labelled.
            wrong = [turn for ref, turn in turns.items() if ref.partition(":")[0] not in sessions]
            wrong.sort(key=lambda turn: -len(wanted.intersection(terms(turn.text[:600]))))
            examples += [one for ref in question.evidence * 2 for one in answering(turns[ref], question.text, 1.0)]
            examples += [one for turn in wrong[:6] for one in answering(turn, question.text, 0.0)]
    return examples, others
