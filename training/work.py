"""Fit the networks for an agent's work on real coding histories: the order of its turns, and what `context` shows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import histories
import numpy as np

from erstwhile.bench.exams import Exam, Prompt, Question, open_exam
from erstwhile.bench.fitting.networks import Recipe, Slope, blank, padded, pointwise, train
from erstwhile.bench.fitting.training import parts_of
from erstwhile.context import earlier_work, memories
from erstwhile.context.blocks import Turn
from erstwhile.context.offers import Offers, gather
from erstwhile.models import Reader
from erstwhile.recall import comparing, pipeline, work
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.proposing import propose
from erstwhile.recall.query import make_query
from erstwhile.recall.ranking import softmax
from erstwhile.recall.scene import Floats, open_scene
from erstwhile.recall.weights import SHIPPED, Weights, load
from erstwhile.store import records

ORDER = Recipe(hidden=16, members=3, epochs=15, batch=32, rate=0.005, decay=0.01, linear_decay=0.01, dropout=0.25)
OFFER = Recipe(hidden=16, members=4, epochs=25, batch=16, rate=0.006, decay=0.01, linear_decay=0.05, dropout=0.2)
READ = Recipe(hidden=0, members=1, epochs=25, batch=32, rate=0.01, decay=0.0, linear_decay=0.01)
SHOWN = (0.52, 0.55, 0.6)
"""The chance that the best exchange must reach, that a second must, and the share of its best that a turn must."""
_ROWS = 200
_AS_PROMPT, _MARGINAL = 0.2, 0.5
"""The weights of a question that is put as a prompt, and of a prompt whose need its labeller doubted."""
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Trial:
    """What recall or `context` found for a question or a prompt, and which records are right and which outdated."""

    asked: Question | Prompt
    found: Candidates | Offers
    right: set[int]
    stale: set[int]


Asked = tuple[Trial, list[int], Floats]
Offered = tuple[Trial, Floats]


def trials(exam: Exam, stores: Path, arrays: Arrays | None = None, reader: Reader | None = None) -> Iterator[Trial]:
    """Unread or, given the first networks as `arrays` and a `reader`, read."""
    weights = Weights(load(SHIPPED).arrays | (arrays or {}))
    with open_exam(exam, stores, ["tracing"]) as memory:
        engine = memory.engine
        if reader:
            engine.models.reranker = lambda: reader
        numbers = {row.ref: row.n for page in records.pages(engine.store, records.selection()) for row in page}
        for asked in (*exam.questions, *exam.prompts):
            is_question = isinstance(asked, Question)
            right = {numbers[ref] for ref in (asked.evidence if is_question else asked.relevant)}
            with open_scene(engine, make_query(engine, asked.text[:1_000], now=asked.now), []) as scene:
                if is_question and (found := propose(scene, inquire(scene, weights, asked.text))):
                    found = comparing.settle(pipeline.studied(found, weights, []), weights) if arrays else found
                    yield Trial(asked, found, right, {numbers[ref] for ref in asked.stale})
                if right or not is_question:
                    turn = Turn(engine, None if is_question else asked.session, "", scene.query.view.now)
                    here, own = memories.present(scene, asked.text, turn)
                    offers = gather(scene, asked.text, own, here.in_view)
                    yield Trial(asked, earlier_work.read(scene, offers, weights) if arrays else offers, right, set())


def fit(
    exams: Sequence[Exam], unread: Sequence[Sequence[Trial]], readers: Sequence[Path], stores: Path, general: Arrays
) -> Arrays:
    """The networks from both histories. Those from each alone are saved beside its reader, for measuring.

    The reader's verdicts are weighed as they come on a history that neither it nor the first networks have seen.
    """
    first, read = [fit_first(own) for own in unread], []
    for exam, arrays, reader in zip(exams, first[::-1], readers[::-1], strict=True):
        read.append(read_inputs(trials(exam, stores, general | arrays, Reader(reader / "int8")), arrays))
    for arrays, own, reader in zip(first, read, readers, strict=True):
        Weights(general | arrays | fit_read([own])).save(reader / "around_reader.npz")
    return fit_first([trial for own in unread for trial in own]) | fit_read(read)


def fit_first(unread: Sequence[Trial]) -> Arrays:
    """The networks that need no reader."""
    asked = [(trial, *work.inputs(trial.found)) for trial in unread if _is_of_work(trial)]
    offered = [
        (trial, trial.found.signals) for trial in unread if isinstance(trial.found, Offers) and trial.found.offers
    ]
    arrays = _fit_order("work", asked, ORDER) | _fit_offers("offer", offered, OFFER)
    return arrays | {"offer_thresholds": np.array(SHOWN, np.float32)}


def read_inputs(read: Iterable[Trial], first: Arrays) -> tuple[list[Asked], list[Offered]]:
    """What the networks after the reader are given, for questions and for prompts."""
    kept = [trial for trial in read if trial.found.answers]
    asked = [(trial, *work.read_inputs(trial.found)) for trial in kept if _is_of_work(trial)]
    offered = [trial for trial in kept if isinstance(trial.found, Offers)]
    return asked, [(trial, earlier_work.read_inputs(trial.found, Weights(first))) for trial in offered]


def fit_read(inputs: Sequence[tuple[list[Asked], list[Offered]]]) -> Arrays:
    """What is added for the reader's verdicts."""
    asked, offered = ([one for own in side for one in own] for side in zip(*inputs, strict=True))
    return _fit_order("work_read", asked, READ, adds=True) | _fit_offers("offer_read", offered, READ, adds=True)


def _is_of_work(trial: Trial) -> bool:
    return isinstance(trial.found, Candidates) and bool(
        trial.right & trial.found.exchanges.keys() & {*trial.found.order}
    )


def _fit_order(name: str, asked: Sequence[Asked], recipe: Recipe, *, adds: bool = False) -> Arrays:
    """With `adds`, the network corrects its first input."""
    lists = [
        (signals, np.ones(len(numbers), bool), np.isin(numbers, [*trial.right]), np.isin(numbers, [*trial.stale]))
        for trial, numbers, signals in asked
    ]
    inputs, present, right, stale = (
        padded([one[:_ROWS] for one in column], _ROWS) for column in zip(*lists, strict=True)
    )
    start = np.where(present, inputs[..., 0] * adds, -50).astype(np.float32)
    return parts_of(name, train(blank(inputs, present), inputs, _any_of(start, right, stale), recipe))


def _any_of(start: Floats, right: np.ndarray, stale: np.ndarray) -> Slope:
    """A softmax in which any one right record will do, with a second between those and the stale ones."""

    def slope(outputs: Floats, chosen: np.ndarray) -> Floats:
        scores = outputs + start[chosen]

        def among(mask: np.ndarray) -> Floats:
            return softmax(np.where(mask, scores, np.float32(-99)))

        own = right[chosen]
        gradient = softmax(scores) + among(own | stale[chosen]) - 2 * among(own)
        return gradient * own.any(1, keepdims=True)

    return slope


def _fit_offers(name: str, offered: Sequence[Offered], recipe: Recipe, *, adds: bool = False) -> Arrays:
    lists = []
    for trial, signals in offered:
        weight = (
            _AS_PROMPT if isinstance(trial.asked, Question) else _MARGINAL if histories.is_marginal(trial.asked) else 1
        )
        labels = np.array([offer.turn.n in trial.right for offer in trial.found.offers])
        lists.append((signals, labels, np.full(len(labels), weight, np.float32)))
    rows = max(len(labels) for _, labels, _ in lists)
    inputs, labels, weights = (padded(column, rows) for column in zip(*lists, strict=True))
    start, loss = inputs[..., 0] if adds else np.full(labels.shape, -2.5, np.float32), pointwise(labels, weights)
    network = train(
        blank(inputs, weights > 0), inputs, lambda outputs, chosen: loss(outputs + start[chosen], chosen), recipe
    )
    return parts_of(name, network if adds else replace(network, offset=network.offset + start[0, 0]))
