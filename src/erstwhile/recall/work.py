"""Order the turns of an agent's work by their part in an exchange, with networks fitted on real coding histories.

They change places only among themselves, so a note or a chat keeps the place that the general ranking gave it.
"""

from dataclasses import replace

import numpy as np

from erstwhile.episodes.calls import Done
from erstwhile.episodes.exchanges import Part
from erstwhile.recall import ordering
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.ranking import log_odds
from erstwhile.recall.scene import Floats
from erstwhile.recall.signals import exchange
from erstwhile.recall.weights import Weights

_GROUPS = ("keyword.", "semantic.", "tokens.", "timeline.")
_SIGNALS = (
    *(f"priors.{name}" for name in ("words", "terms", "later_passage", "asks", "past", "future", "cause", "change")),
    *(f"priors.{name}" for name in ("code", "me", "trouble")),
    *(f"neighbours.{name}" for name in ("session_best", "session_share", "session_words", "before", "after")),
    *("as_of.newer_share", "as_of.like_best"),
)
_VARIED, _LIKENESS_COST, _UNLIKE = 5, 1.5, 0.3
_NEAR = 3
"""The places within which what completes the first hit must come."""
_BRIEF = 200
"""Characters in a request that may be no more than a yes or a no."""


def inputs(found: Candidates) -> tuple[list[int], Floats]:
    """The candidates that are turns of work, and a row of signals for each."""
    inquiry, findings = found.inquiry, found.findings
    numbers = [number for number in found.order if number in found.exchanges]
    rows, table = found.rows(numbers), findings.table
    general = [place for place, name in enumerate(table.names) if name.startswith(_GROUPS) or name in _SIGNALS]
    first = findings.scores.score[rows]
    columns = [
        (first - first.max()).clip(-12),
        log_odds(findings.scores.relevance[rows]),
        table.signals[rows][:, general],
    ]
    return numbers, np.column_stack(
        [*columns, exchange.signals(inquiry.asked, inquiry.probe, findings.proposals, numbers)]
    )


def read_inputs(found: Candidates) -> tuple[list[int], Floats]:
    """The same candidates, with their first score and what the reader made of them."""
    numbers = [number for number in found.order if number in found.worth]
    first = np.array([found.worth[number] for number in numbers])
    read = np.array([number in found.answers for number in numbers])
    odds = log_odds(np.array([found.chance(number) for number in numbers]))
    ended = [max((chance for (old, _), chance in found.changes.items() if old == n), default=0) for n in numbers]
    present = found.wanted is None and "past" not in found.inquiry.asked.cues
    signals = [first - first.max(), read, odds * read, (odds - odds.max()) * read, np.array(ended) * present]
    return numbers, np.array(signals, np.float32).T


def rank(found: Candidates, weights: Weights) -> Candidates:
    """The stage before reading."""
    if "ranking" in found.scene.off or found.exchanges.keys().isdisjoint(found.order):
        return found
    numbers, signals = inputs(found)
    worth = weights.network("work")(signals)
    return _in_order(replace(found, worth=dict(zip(numbers, worth.tolist(), strict=True))), numbers, worth)


def rerank(found: Candidates, weights: Weights) -> Candidates:
    """The stage after it."""
    if not found.answers or found.worth.keys().isdisjoint(found.order):
        return found
    numbers, signals = read_inputs(found)
    return _in_order(found, numbers, _varied(found, numbers, signals[:, 0] + weights.network("work_read")(signals)))


def _varied(found: Candidates, numbers: list[int], worth: Floats) -> Floats:
    """Maximal marginal relevance: each of the first places costs the remaining turns their likeness to its holder."""
    if found.pool.centred is None:
        return worth
    vectors, left = found.pool.centred[0][found.rows(numbers)], np.ones(len(numbers), bool)
    for _ in range(min(_VARIED, len(numbers))):
        best = int(np.where(left, worth, -np.inf).argmax())
        left[best] = False
        worth = worth - left * _LIKENESS_COST * (vectors @ vectors[best] - _UNLIKE).clip(0)
    return worth


def _in_order(found: Candidates, numbers: list[int], worth: Floats) -> Candidates:
    rows, scores, kept = found.rows(numbers), found.scores.copy(), set(found.order)
    scores[rows[np.argsort(worth, kind="stable")]] = np.sort(scores[rows]) + 1e-5 * np.arange(len(rows))
    order = ordering.in_order(found.scene, found.inquiry, found.findings, scores)
    return replace(found, scores=scores, order=[number for number in order if number in kept])


def complete(found: Candidates) -> Candidates:
    """Bring up beside the first hit what came of it: the reply to a request or a failure, the answer to a proposal."""
    if not found.order or (own := found.exchanges.get(first := found.order[0])) is None:
        return found
    call, needed = own.calls.get(first, Done()), None
    if own.reply and (own.part(first) == Part.REQUEST or call.error is not None):
        needed = own.reply.n
    elif own.part(first) == Part.REPLY and found.pool.trait("asks")[found.pool.row_of[first]]:
        following = next((run[3] for run in found.findings.proposals.turns if run[2] == first), None)
        answer = found.exchanges[following].request if following in found.exchanges else None
        needed = answer.n if answer and len(answer.text) <= _BRIEF else None
    if needed in found.order[_NEAR:]:
        return replace(found, order=list(dict.fromkeys([*found.order[: _NEAR - 1], needed, *found.order])))
    return found
