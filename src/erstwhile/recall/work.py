"""Order the turns of an agent's work by their part in an exchange, with networks fitted on real coding histories.

They change places only among themselves, so a note or a chat keeps the place that the general ranking gave it.
"""

from dataclasses import replace

import numpy as np

from erstwhile.episodes.calls import Done
from erstwhile.episodes.exchanges import Exchange, Part
from erstwhile.recall import ordering, ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.pool import emphasis
from erstwhile.recall.ranking import log_odds, softmax
from erstwhile.recall.scene import Floats
from erstwhile.recall.weights import Weights

_GROUPS = ("keyword.", "semantic.", "tokens.", "timeline.")
_SIGNALS = (
    *(f"priors.{name}" for name in ("words", "terms", "later_passage", "asks", "past", "future", "cause", "change")),
    *(f"priors.{name}" for name in ("code", "me", "trouble")),
    *(f"neighbours.{name}" for name in ("session_best", "session_share", "session_words", "before", "after")),
    *("as_of.newer_share", "as_of.like_best"),
)
_SHARPNESS = 8
_NEAR = 3
"""The places within which what completes the first hit must come."""
_BRIEF = 200
"""Characters in a request that may be no more than a yes or a no."""


def inputs(found: Candidates) -> tuple[list[int], Floats]:
    """The candidates that are turns of work, and a row of signals for each."""
    exchanges, table = found.exchanges, found.findings.table
    numbers = [number for number in found.order if number in exchanges]
    rows, match = found.rows(numbers), found.findings.proposals.match
    topical = match.topical[rows] - match.topical[rows].max()
    own = [exchanges[number] for number in numbers]
    names = {exchange: place for place, exchange in enumerate(dict.fromkeys(own))}
    members = np.array([names[exchange] for exchange in own]) == np.arange(len(names))[:, None]
    of = members.argmax(0)
    weights, shares = emphasis(found.inquiry.probe.word_weights), softmax(_SHARPNESS * topical)
    covered = ((members @ match.held[rows]) > 0) @ weights
    alike = np.array([match.likeness[rows[inside]].max(0) for inside in members]) @ weights
    best, share = np.where(members, topical, -np.inf).max(1)[of], (members @ shares)[of]
    parts = (
        np.array([exchange.part(number) for exchange, number in zip(own, numbers, strict=True)]) == np.c_[list(Part)]
    )
    ends = [members & parts[part] for part in (Part.REQUEST, Part.REPLY)]
    # How much of the best matches was said in later conversations, or later in any: a present value is among the last.
    at, now = found.pool.at[rows], found.inquiry.intent[ranking.INTENTS.index("current")]
    later = (at[None] > at[:, None]) & (of[None] != of[:, None])
    signals = [
        *(covered[of], (covered - covered.max())[of], (alike - alike.max())[of], best, topical - best, share),
        *(*parts, *(parts * (1 + best)), *(parts * share)),
        *(np.where(end, topical, -1).max(1).clip(-1)[of] for end in ends),
        *((end * match.coverage[rows]).max(1)[of] for end in ends),
        *(later @ shares, now * (later @ shares)),
        *zip(*map(_of_turn, own, numbers), strict=True),
        (found.findings.scores.score[rows] - found.findings.scores.score[rows].max()).clip(-12),
        log_odds(found.findings.scores.relevance[rows]),
    ]
    columns = [place for place, name in enumerate(table.names) if name.startswith(_GROUPS) or name in _SIGNALS]
    return numbers, np.hstack([np.array(signals, np.float32).T, table.signals[rows][:, columns]])


def _of_turn(exchange: Exchange, number: int) -> list[float]:
    place = exchange.places[number]
    before, call, after = (
        exchange.calls.get(exchange.turns[at].n, Done()) if 0 <= at < len(exchange.turns) else Done()
        for at in (place - 1, place, place + 1)
    )
    return [
        *(call.commits, call.error is not None, bool(call.files), bool(call.command)),
        *(exchange.turns[place].text.rstrip().endswith(":"), before.error is not None, bool(after.files)),
        *(place / len(exchange.turns), np.log1p(len(exchange.turns)), np.log1p(len(exchange.files))),
    ]


def read_inputs(found: Candidates) -> tuple[list[int], Floats]:
    """The same candidates, with their first score and what the reader made of them."""
    numbers = [number for number in found.order if number in found.worth]
    first = np.array([found.worth[number] for number in numbers])
    read = np.array([number in found.answers for number in numbers])
    odds = log_odds(np.array([found.chance(number) for number in numbers]))
    ended = [max((chance for (old, _), chance in found.changes.items() if old == n), default=0) for n in numbers]
    present = found.inquiry.intent[ranking.INTENTS.index("current")]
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
    return _in_order(found, numbers, signals[:, 0] + weights.network("work_read")(signals))


def _in_order(found: Candidates, numbers: list[int], worth: Floats) -> Candidates:
    rows, scores, kept = found.rows(numbers), found.scores.copy(), set(found.order)
    scores[rows[np.argsort(worth, kind="stable")]] = np.sort(scores[rows]) + 1e-5 * np.arange(len(rows))
    order = ordering.in_order(found.scene, found.inquiry, found.findings, scores)
    return replace(found, scores=scores, order=[number for number in order if number in kept])


def complete(found: Candidates) -> Candidates:
    """Bring up beside the first hit what came of it: the reply to a request or a failure, the answer to a proposal."""
    if not found.order or (exchange := found.exchanges.get(first := found.order[0])) is None:
        return found
    call, needed = exchange.calls.get(first, Done()), None
    if exchange.reply and (exchange.part(first) == Part.REQUEST or call.error is not None):
        needed = exchange.reply.n
    elif exchange.part(first) == Part.REPLY and found.pool.trait("asks")[found.pool.row_of[first]]:
        following = next((run[3] for run in found.findings.proposals.turns if run[2] == first), None)
        answer = found.exchanges[following].request if following in found.exchanges else None
        needed = answer.n if answer and len(answer.text) <= _BRIEF else None
    if needed in found.order[_NEAR:]:
        return replace(found, order=list(dict.fromkeys([*found.order[: _NEAR - 1], needed, *found.order])))
    return found
