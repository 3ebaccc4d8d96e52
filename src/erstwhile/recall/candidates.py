"""The one value that the stages of a recall hand on. Each stage returns a copy with what it has added."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from erstwhile.episodes.exchanges import Exchange
from erstwhile.language.traits import NEWS
from erstwhile.recall import ranking
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.pool import Pool
from erstwhile.recall.scene import Floats, Scene
from erstwhile.versions.answers import Answer
from erstwhile.versions.history import Versions
from erstwhile.versions.pairs import Change

_WANTED = (None, "as_of", "previous", "original", "sequence", "past")
_PARALLEL = 0.55
"""The share of their terms in which two statements of one pattern agree."""
_LARGE = 300
"""Passages in a store, past which its size makes no difference."""


@dataclass(frozen=True)
class Candidates:
    """The records in the running for one question, or one part of one. They are given by number."""

    scene: Scene
    inquiry: Inquiry
    findings: Findings
    order: list[int]
    """Those that may be hits, best first."""
    scores: Floats
    """By row of the pool."""
    versions: Versions
    wanted: str | None
    """The version asked for, or None for the present one."""
    unread: bool = False
    """Whether the reader was off or failed."""
    answers: dict[int, Answer] = field(default_factory=dict)
    """What the reader made of those that it read."""
    previous: dict[int, int] = field(default_factory=dict)
    """The turn before each that was read."""
    pairs: list[Change] = field(default_factory=list)
    """What it made of pairs of them."""
    changes: dict[tuple[int, int], float] = field(default_factory=dict)
    """For those pairs, earlier first, the chance that the later ends the earlier, with all else that is known."""
    causes: dict[int, float] = field(default_factory=dict)
    """For a question that asks why, the chance that a record tells what led to the best explanation."""
    worth: dict[int, float] = field(default_factory=dict)
    """For the turns of an agent's work, the score that orders them among themselves before any is read."""
    repeats: dict[int, list[int]] = field(default_factory=dict)
    """The near-identical records that one stands for, best first."""

    @property
    def exchanges(self) -> dict[int, Exchange]:
        """For those turns, the exchange that each is in."""
        return self.findings.proposals.exchanges

    @property
    def is_of_work(self) -> bool:
        """Whether such a turn leads."""
        return bool(self.order) and self.order[0] in self.worth

    @property
    def pool(self) -> Pool:
        """Their stored features, a row for each."""
        return self.findings.proposals.pool

    @property
    def illegible(self) -> set[int]:
        """Those in a language that the reader does not know."""
        return self.pool.illegible

    @property
    def asks_why(self) -> bool:
        """Whether the question may want a cause, which several records can share in."""
        return ranking.asks_why(self.inquiry.intent) or "why" in self.inquiry.asked.cues

    @property
    def question_signals(self) -> list[float]:
        """What the networks around the reader know of the question."""
        inquiry, asked = self.inquiry, self.inquiry.asked
        shape = [bool(asked.windows), bool(asked.conversants), inquiry.only_when, "yes_no" in asked.cues]
        shape.append(any(word.is_code for word in inquiry.probe.words))
        sizes = np.log1p([len(inquiry.probe.words), min(self.scene.search.size, _LARGE)])
        return [*inquiry.intent, *(self.wanted == name for name in _WANTED), *shape, *sizes]

    def rows(self, numbers: list[int]) -> np.ndarray:
        """The rows of some records."""
        return np.array([self.pool.row_of[number] for number in numbers], np.intp)

    def outmatched(self, rows: np.ndarray) -> Floats:
        """How far each row repeats another that has more of the question's words: "room 14" beside "room 12"."""
        likeness = np.zeros(len(rows), np.float32)
        for one, own, other in self._beside_fuller(rows):
            likeness[one] = max(likeness[one], 2 * len(own & other) / (len(own) + len(other)))
        return likeness**2

    def about_another(self, numbers: list[int]) -> set[int]:
        """Those that say of something else, in the same pattern, what another says of the thing that was asked about.

        News of a change often leaves its subject out, and a yes-or-no question may name the old value, so those stand.
        So does a turn in another language, in which news cannot be told.
        """
        if "yes_no" in self.inquiry.asked.cues:
            return set()
        rows, found = self.rows(numbers), set()
        news = np.any([self.pool.trait(name)[rows] for name in NEWS], axis=0)
        for one, own, other in self._beside_fuller(rows):
            parallel = 2 * len(own & other) >= _PARALLEL * (len(own) + len(other)) and len(own) >= len(other)
            if parallel and not news[one] and numbers[one] not in self.illegible:
                found.add(numbers[one])
        return found

    def _beside_fuller(self, rows: np.ndarray) -> Iterator[tuple[int, set[int], set[int]]]:
        """Each place whose row another beats on the question's words, with the terms of both."""
        held, terms = self.findings.proposals.match.held[rows], [self.pool.terms_of(row) for row in rows]
        fuller = (held[None] >= held[:, None]).all(2) & (held[None] > held[:, None] + 0.5).any(2)
        return ((one, terms[one], terms[other]) for one, other in np.argwhere(fuller).tolist())

    def chance(self, number: int | None) -> float:
        """The reader's chance that a record answers; 0 if it was not read."""
        return self.answers[number].chance if number in self.answers else 0.0
