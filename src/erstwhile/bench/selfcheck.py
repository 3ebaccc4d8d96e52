"""Break the system on purpose, and see that the instrument says so."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from erstwhile.bench import metrics
from erstwhile.bench.attempts import DEPTH, Attempt, attempt, traceable
from erstwhile.bench.comparing import difference
from erstwhile.bench.configs import DEFAULT
from erstwhile.bench.exams import Exam, Question, open_exam
from erstwhile.memory import Memory

System = Callable[[Question], Attempt]
_POOL = 60
_LEAK = 0.5
_RANKING = ("recall@10", "hit@1", "ndcg@10", "mrr@10", "support@10")


@dataclass(frozen=True)
class Check:
    """One metric's value for the sound system and for one with a fault, and whether that is as it should be."""

    fault: str
    metric: str
    sound: float | None
    faulty: float | None
    passed: bool


def self_check(exam: Exam, folder: Path, seed: int = 0) -> list[Check]:
    """Plant each fault in turn. The exam needs several questions of each sort that a metric applies to."""
    with open_exam(exam, folder) as memory, Memory(folder / "empty.db") as empty:
        sound: System = cache(partial(attempt, memory, DEFAULT))
        faults: dict[str, tuple[System, Sequence[str]]] = {
            "shuffled ranking": (partial(_shuffled, memory, random.Random(seed)), _RANKING),
            "stale first": (partial(_stale_first, sound), ("stale_error", "as_of_accuracy")),
            "always answers": (partial(_always_answers, sound), ("false_finds",)),
            "empty index": (partial(attempt, empty, DEFAULT), (*_RANKING, "wrong_refusals")),
            "forged provenance": (partial(_forged, memory), ("provenance",)),
        }
        baseline = list(map(sound, exam.questions))
        checks: list[Check] = []
        for fault, (system, names) in faults.items():
            broken = list(map(system, exam.questions))
            # A system that already put stale versions first would hide that fault, so the right ones lead instead.
            good = [_leading(made.question.evidence, made) for made in baseline] if fault == "stale first" else baseline
            checks += (_worse(fault, name, good, broken) for name in names)
            checks += _whole_set(fault, baseline, broken)
        honest, leaked = (control(system, exam.questions, seed) for system in (sound, partial(_leaked, sound)))
        checks.append(Check("leaked key", "control", honest, leaked, honest < _LEAK <= leaked))
        again = [attempt(memory, DEFAULT, question) for question in exam.questions]
        return checks + list(_against_itself(baseline, again))


def control(system: System, questions: Sequence[Question], seed: int = 0) -> float:
    """Recall@10 when each question is given another's words. Only a system that sees the key can score well."""
    answerable = [question for question in questions if question.evidence]
    order = random.Random(seed).sample(answerable, len(answerable))
    swapped = (replace(question, text=order[place - 1].text) for place, question in enumerate(order))
    return metrics.metric("recall@10").mean(map(system, swapped)) or 0.0


def _worse(fault: str, name: str, baseline: Sequence[Attempt], broken: Sequence[Attempt]) -> Check:
    if found := difference(baseline, broken, metrics.metric(name)):
        return Check(fault, name, found.baseline, found.candidate, found.outcome == "worse")
    return Check(fault, name, None, None, False)


def _whole_set(fault: str, baseline: Sequence[Attempt], broken: Sequence[Attempt]) -> Iterator[Check]:
    """The metrics that belong to a set of answers, not to one."""
    if fault == "shuffled ranking":
        best = metrics.oracle([baseline, broken])
        sound, faulty = metrics.regret(baseline, best), metrics.regret(broken, best)
        yield Check(fault, "regret", sound, faulty, (faulty or 0) > (sound or 0))
    if fault == "always answers":
        sound, faulty = (metrics.strength_auroc(made, metrics.is_right) for made in (baseline, broken))
        yield Check(fault, "auroc_right", sound, faulty, faulty == 0.5)


def _against_itself(first: Sequence[Attempt], second: Sequence[Attempt]) -> Iterator[Check]:
    for name in ("recall@10", "ndcg@10"):
        if found := difference(first, second, metrics.metric(name)):
            yield Check("none, run twice", name, found.baseline, found.candidate, found.wins == found.losses == 0)


def _shuffled(memory: Memory, chance: random.Random, question: Question) -> Attempt:
    wide = attempt(memory, DEFAULT, question, _POOL)
    return replace(wide, ranked=tuple(chance.sample(wide.ranked, len(wide.ranked))[:DEPTH]))


def _leading(names: tuple[str, ...], made: Attempt) -> Attempt:
    return replace(made, ranked=tuple(dict.fromkeys(names + made.ranked))[:DEPTH])


def _leaked(sound: System, question: Question) -> Attempt:
    return _leading(question.evidence, sound(question))


def _stale_first(sound: System, question: Question) -> Attempt:
    return _leading(question.stale, sound(question))


def _always_answers(sound: System, question: Question) -> Attempt:
    return replace(sound(question), verdict="found", strength=1.0)


def _forged(memory: Memory, question: Question) -> Attempt:
    hits = memory.recall(question.text, now=question.now).hits
    misdated = [replace(hit, at=hit.at + timedelta(days=1)) for hit in hits]
    return Attempt(question, (), traceable=traceable(memory, misdated))
