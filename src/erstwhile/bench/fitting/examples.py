"""Training examples: the signals that recall computes for a labelled question."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from erstwhile.bench.exams import Question
from erstwhile.language.questions import split_parts
from erstwhile.memory import Memory
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.query import make_query
from erstwhile.recall.ranking import INTENTS
from erstwhile.recall.scene import open_scene
from erstwhile.recall.signals import Table
from erstwhile.recall.weights import Weights
from erstwhile.store import records
from erstwhile.store.records import Row

_INTENT_OF_FAMILY = {
    **{name: name for name in ("current", "as_of", "history", "event")},
    **{"window": "event", "anchored": "event", "causal": "why", "multihop": "connected", "association": "connected"},
}
_VERSIONED = ("current", "as_of")
_SMALL_SHARE = 0.04
_EXTRA_SESSIONS = (0, 0, 1, 1, 2, 4, 8)
FOREIGN = "foreign"
"""The family of a question that was written for another store, or for other sessions."""


@dataclass(frozen=True)
class Example:
    """Masks are by candidate. `relevant` adds to `evidence` the other versions of the thing asked about."""

    set: str
    exam: str
    question: Question
    table: Table
    evidence: np.ndarray
    stale: np.ndarray
    relevant: np.ndarray
    weight: float = 1.0

    @property
    def intent(self) -> int | None:
        """Its place in `INTENTS`, where the question's family says."""
        if not self.question.evidence or self.question.family == "fused":
            return None
        return INTENTS.index(_INTENT_OF_FAMILY.get(self.question.family, "other"))


def collect(
    memory: Memory, questions: Sequence[Question], weights: Weights | None, *, set: str = "own", exam: str = "own"
) -> Iterator[Example]:
    """An example for each question of one part. `weights` only serve to find the events that questions hang on.

    Some are asked again of just a few sessions, with and without the answer, so that the fit sees small stores too.
    """
    rows = {
        name: row
        for page in records.pages(memory.engine.store, records.selection())
        for row in page
        for name in (row.id, row.ref)
    }
    sessions = sorted({row.session for row in rows.values() if row.session})
    chains = _chains(questions)
    chance = random.Random(exam)
    for question in questions:
        if len(split_parts(question.text)) > 1:
            continue
        versions = {ref for chain in chains if not chain.isdisjoint(question.evidence) for ref in chain}
        if question.family not in (*_VERSIONED, "history"):
            versions = {*()}
        asks: list[tuple[Question, list[str] | None]] = [(question, None)]
        if sessions and chance.random() < _SMALL_SHARE + len(sessions) / len(rows):
            own = {rows[ref].session or "" for ref in (*question.evidence, *question.stale, *versions) if ref in rows}
            others = [session for session in sessions if session not in own]
            others = chance.sample(others, min(len(others), chance.choice(_EXTRA_SESSIONS)))
            asks.append((question, sorted({*own, *others}) or sessions[:1]))
            if own and others:
                asks.append((replace(question, evidence=(), stale=(), family=FOREIGN), others))
        for asked, within in asks:
            if found := _example(memory, asked, within, weights, rows, versions if asked.evidence else ()):
                yield Example(set, exam, asked, *found, weight=1.0 if within is None else 0.7)


def _chains(questions: Sequence[Question]) -> list[set[str]]:
    """The versions of each changing thing. A stale record that answers no question is taken for a near miss."""
    answers = {ref for q in questions if q.family in (*_VERSIONED, "history") for ref in q.evidence}
    versioned = (q for q in questions if q.family in _VERSIONED and len(q.evidence) == 1)
    return [{*q.evidence, *answers.intersection(q.stale)} for q in versioned]


def _example(
    memory: Memory,
    question: Question,
    sessions: list[str] | None,
    weights: Weights | None,
    rows: dict[str | None, Row],
    versions: set[str] | tuple[()],
) -> tuple[Table, np.ndarray, np.ndarray, np.ndarray] | None:
    query = make_query(memory.engine, question.text, now=question.now, scope=question.scope, session=sessions)
    with open_scene(memory.engine, query, []) as scene:
        findings = inquire(scene, weights, query.question).findings
    if findings is None:
        return None
    table, numbers = findings.table, findings.proposals.pool.records
    evidence, stale, relevant = (
        np.isin(numbers, [rows[ref].n for ref in refs if ref in rows])
        for refs in (question.evidence, question.stale, [*question.evidence, *versions])
    )
    return table, evidence, stale, relevant
