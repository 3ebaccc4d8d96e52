"""Real coding histories with the labels in `labels/`. Their own questions and prompts are left for measuring."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from erstwhile.bench.exams import Exam, Prompt, Question, load

LABELS = Path(__file__).with_name("labels")
RULES = Path(__file__).parents[1] / "benchmarks" / "coding"
_SHORT_ID = 8
_LATER = timedelta(milliseconds=1)


def labelled(folder: Path) -> Exam:
    """The exam in a folder, with our questions and prompts in place of its own."""
    (exam,) = load(folder)
    rows = {row["ref"][:_SHORT_ID]: row for row in exam.rows}

    def refs(ids: str) -> tuple[str, ...]:
        return tuple(rows[id]["ref"] for id in ids.split())

    now = exam.questions[0].now
    questions = [
        Question(f"{exam.name}.{number}", family, text, now, refs(evidence), refs("".join(stale)))
        for number, (family, text, evidence, *stale) in enumerate(_fields(exam, "questions"))
    ]
    prompts = [
        Prompt(f"{id} {need}", rows[id]["text"], rows[id]["at"], refs(relevant), rows[id]["session"])
        for id, need, relevant in _fields(exam, "prompts")
    ]
    for number, (place, text, relevant) in enumerate(_fields(exam, "written")):
        where, after = place.split()[0], rows[place.split()[1]]
        session = after["session"] if where == "after" else f"written-{number}"
        prompts.append(
            Prompt(f"written {number}", text.replace("\\n", "\n"), after["at"] + _LATER, refs(relevant), session)
        )
    return replace(exam, questions=questions, prompts=prompts)


def is_marginal(prompt: Prompt) -> bool:
    """Whether its labeller doubted that it needs anything."""
    return prompt.id.endswith("maybe")


def without_rules(exam: Exam) -> list[dict]:
    """The operator's messages in which the labeller found no rule, not even a doubtful one."""
    listed = (RULES / f"{exam.name}.rules.txt").read_text(encoding="utf-8").split()
    return [row for row in exam.rows if row["source"] == "operator" and row["ref"][:_SHORT_ID] not in listed]


def _fields(exam: Exam, kind: str) -> list[list[str]]:
    lines = (LABELS / f"{exam.name}.{kind}.txt").read_text(encoding="utf-8").splitlines()
    fields = [[field.strip() for field in line.split("|")] for line in lines if line and not line.startswith("#")]
    return [one + [""] * (3 - len(one)) for one in fields]
