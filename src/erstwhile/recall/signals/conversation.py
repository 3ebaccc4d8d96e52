"""What the conversation around a candidate adds: the turns beside it, its session, and who spoke."""

import numpy as np

from erstwhile.recall.parsing import UNSIGNED, Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.pool import emphasis, scaled
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Scene
from erstwhile.recall.signals.likeness import Signals
from erstwhile.types import Kind, Source

_REACH = np.array([0.4, 0.7, 1, 0.5, 0.3], np.float32)
_LIKENESS_REACH = np.array([0.8, 0.9, 1, 0.9, 0.75], np.float32)


def _beside(found: Proposals) -> np.ndarray:
    """For each row, the rows of five turns with it in the middle. `pool.size` stands for a turn not in the pool."""
    size, row_of = found.pool.size, found.pool.row_of
    runs = np.array([[row_of.get(record or 0, size) for record in run] for run in found.turns], np.intp).reshape(-1, 5)
    before, after = np.full((2, size + 1), size, np.intp)
    first, second = runs[:, :-1].ravel(), runs[:, 1:].ravel()
    known = (first < size) & (second < size)
    before[second[known]], after[first[known]] = first[known], second[known]
    return np.stack([before[before], before, np.arange(size + 1), after, after[after]], 1)[:size]


def _padded(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])


def neighbours(probe: Probe, found: Proposals) -> Signals:
    """An answer often shares no word with the question, but follows a turn that does."""
    pool, match = found.pool, found.match
    beside = _beside(found)
    weights = emphasis(probe.word_weights)
    lexical = _padded(scaled(match.bm25))[beside]
    topical = _padded(np.maximum(match.topical - match.topical.max() + 0.8, 0))[beside]
    covered = (_padded(match.held)[beside] * _REACH[:, None]).max(1) @ weights
    alike = (_padded(match.likeness)[beside] * _LIKENESS_REACH[:, None]).max(1) @ weights
    prompted = _padded(pool.trait("question") > 0)[beside[:, 1]]

    threads = np.where(pool.profile["thread"] == 0, pool.records, pool.profile["thread"])
    order = np.argsort(threads, kind="stable")
    opens = np.concatenate([[True], threads[order][1:] != threads[order][:-1]])
    session = np.empty(pool.size, np.intp)
    session[order] = np.cumsum(opens) - 1
    starts = np.flatnonzero(opens)
    alike_in_session = np.maximum.reduceat(match.likeness[order], starts) @ weights
    best_in_session = np.maximum.reduceat(topical[order, 2], starts)[session]
    mass = np.bincount(session, np.exp(6 * topical[:, 2]))
    return {
        "before": topical[:, 1],
        "after": topical[:, 3],
        "answers": topical[:, 1] * prompted,
        "answers_bm25": lexical[:, 1] * prompted,
        "prompted": prompted,
        "window": scaled(covered),
        "window_words": alike - alike.max(),
        "window_words_gain": alike - match.words,
        "session_words": (alike_in_session - alike_in_session.max())[session],
        "session_best": best_in_session,
        "session_share": (mass / mass.sum())[session],
        "unplaced": (beside[:, 1] == pool.size) & (beside[:, 3] == pool.size),
    }


def speaker(scene: Scene, asked: Asked, found: Proposals) -> Signals:
    """Whether the person asked about said it, and with what authority."""
    pool = found.pool
    numbers, which = np.unique(pool.voices, return_inverse=True)
    voices = [scene.voices[number] for number in numbers.tolist()]
    unsigned = [bool(asked.operator) and v.source == Source.OPERATOR and v.speaker in UNSIGNED for v in voices]
    named = (np.array([voice.speaker in asked.speakers for voice in voices]) | unsigned)[which]
    only = bool(asked.conversants) and len(asked.speakers) == 1
    # What is fitted here is whose turns tend to be chatter. A note or a document was put there on purpose.
    sources = np.array([voice.source if voice.kind == Kind.MESSAGE else Source.VERIFIED for voice in voices])[which]
    return {
        "named": named,
        "somebody_else": ~named & only,
        "operator": (sources == Source.OPERATOR) | (sources == Source.VERIFIED),
        "agent": (sources == Source.AGENT) | (sources == Source.INFERRED),
        "tool": sources == Source.TOOL,
        "external": sources == Source.EXTERNAL,
    }
