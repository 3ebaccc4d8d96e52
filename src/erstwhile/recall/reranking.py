"""Join what the reader said to the first ranking, and put each answer's versions and companions in their places."""

from dataclasses import replace

import numpy as np

from erstwhile.recall import ordering, ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.ranking import log_odds
from erstwhile.recall.reading import FRAGMENT_WORDS
from erstwhile.recall.scene import Floats
from erstwhile.recall.weights import Weights
from erstwhile.types import State
from erstwhile.versions import history
from erstwhile.versions.pairs import POSSIBLE
from erstwhile.versions.rivals import ANSWERS
from erstwhile.versions.statements import is_reply

RESCORED = 24
"""The first ranking's best, which are scored again beside those that were read."""
_FIRST_SIGNALS = (
    *("keyword.coverage", "keyword.exact", "semantic.cosine", "tokens.words", "tokens.topical_gap"),
    *("speaker.somebody_else", "timeline.outside", "neighbours.window_words_gain", "neighbours.answers"),
)
_LIKELY_CAUSE, _CAUSE_WEIGHT = 0.05, 0.3
"""From this chance a cause follows the explanations, behind them by this share of its log chance."""
_FRONT, _DOUBTFUL, _SURE = 5, 0.1, 0.95
_NEAR = 3
"""The places within which the turn that the first hit leans on must come."""


def inputs(found: Candidates) -> tuple[list[int], Floats]:
    """The records that are scored again, and a row of signals for each."""
    places = {number: place for place, number in enumerate(found.order)}
    numbers = list(dict.fromkeys([*found.order[:RESCORED], *(n for n in found.answers if n in places)]))
    rows, table, versions = found.rows(numbers), found.findings.table, found.versions
    read = np.array([number in found.answers for number in numbers])
    chance = np.array([found.chance(number) for number in numbers])
    odds, gap = log_odds(chance), (found.scores[rows] - found.scores[rows].max()).clip(-12)
    since = np.array([versions.since[number] for number in numbers])
    holds = since <= table.target
    later = (since[None] > since[:, None]) & holds[None]
    linked = {(old, new): 1.0 for old in numbers for new in history.successors(old, versions) if new != old}
    changes = linked | found.changes
    ends = np.array([[changes.get((old, new), 0.0) for new in numbers] for old in numbers])
    now, then, story = found.inquiry.intent[ranking.STATE_INTENTS]
    following = {turn: number for number, turn in found.previous.items()}
    voices = [found.scene.voices[found.pool.voices[row]] for row in rows]
    replies, topical = [is_reply(voice) for voice in voices], found.findings.proposals.match.topical[rows]
    of_time = [
        (ends * holds).max(1),
        (ends * chance[:, None]).max(0) * holds,
        (ends * np.exp(gap)[:, None]).max(0) * holds,
        (later * chance).max(1),
        (later.T * chance).max(1) * chance,
        (chance[:, None] * (1 - ends) * later).max(0) * (1 - chance),
        ~holds,
        [versions.of(number).state == State.SUPERSEDED for number in numbers],
    ]
    signals = [
        *(gap, np.log1p([places[number] for number in numbers]), log_odds(found.findings.scores.relevance[rows])),
        *(read, chance, odds * read, (odds - odds.max()) * read),
        *of_time,
        *(np.array(values) * share for values in (*of_time, odds * read) for share in (now, then, story)),
        [found.chance(found.previous.get(number)) for number in numbers],
        [found.chance(following.get(number)) for number in numbers],
        replies,
        np.log1p(found.pool.trait("words")[rows].astype(float)),
        found.pool.trait("asks")[rows],
        found.outmatched(rows),
        topical - topical[~np.array(replies)].max(initial=0),
        *(np.nan_to_num(table.column(name)[rows]) for name in _FIRST_SIGNALS),
    ]
    own = np.array(signals, np.float32).T
    return numbers, np.hstack([own, np.tile(found.question_signals, (len(numbers), 1))], dtype=np.float32)


def rerank(found: Candidates, weights: Weights) -> Candidates:
    """Order by the first score and the reader's together. What was not scored again stays below."""
    if not found.answers:
        return found
    numbers, signals = inputs(found)
    rows, scores = found.rows(numbers), found.scores.copy()
    added = weights.network("rerank")(signals)
    scores += added.min()
    scores[rows] = found.scores[rows] + added
    scores = _keeping_places(found, scores)
    explained = np.sort(scores[rows])[-2:].min()
    for number, chance in found.causes.items():
        if chance >= _LIKELY_CAUSE:
            row = found.pool.row_of[number]
            scores[row] = max(scores[row], explained + _CAUSE_WEIGHT * np.log(chance))
    kept = set(found.order)
    order = [n for n in ordering.in_order(found.scene, found.inquiry, found.findings, scores) if n in kept]
    return replace(found, scores=scores, order=_plain_answer_first(found, order))


def _keeping_places(found: Candidates, scores: Floats) -> Floats:
    """New scores, under which what the reader cannot read keeps its place below the best answer."""
    ranked, scores = np.sort(scores[found.rows(found.order)])[::-1], scores.copy()
    best = scores[found.rows(list(found.answers))].max()
    for place, number in enumerate(found.order[:RESCORED]):
        if number in found.illegible:
            scores[found.pool.row_of[number]] = min(ranked[place] + 1e-3, best - 1e-3 * (place + 1))
    return scores


def _plain_answer_first(found: Candidates, order: list[int]) -> list[int]:
    """The first ranking favours what is later. A sure answer is not kept behind what is no answer for that alone."""
    leader, best = order[0], max(order[:_FRONT], key=found.chance)
    table = found.findings.table
    in_force = found.wanted is None or (
        found.scene.query.as_of is not None and table.target >= found.versions.since[best]
    )
    by_meaning = in_force and not (found.inquiry.asked.windows or table.column("keyword.exact").any())
    row = found.pool.row_of[leader]
    # For `as_of=`, nor behind an agent's reply that has none of the question's words.
    aside = is_reply(found.scene.voices[found.pool.voices[row]]) and not found.findings.proposals.match.coverage[row]
    doubtful = found.chance(leader) < _DOUBTFUL or (aside and found.scene.query.as_of is not None)
    doubtful = doubtful or _ended_other_words(found, best, leader)
    if by_meaning and leader in found.answers and doubtful and found.chance(best) > _SURE:
        return list(dict.fromkeys([best, *order]))
    return order


def arrange(found: Candidates) -> Candidates:
    """Apply the history rule, and bring up beside a brief answer the turn that it needs."""
    scene, versions, table = found.scene, found.versions, found.findings.table
    # A repeat that was left out of the order may still be the version that has to lead.
    allowed = set(found.pool.records[table.eligible].tolist())
    if not scene.query.history:
        allowed -= {number for number, standing in versions.standings.items() if standing.state == State.SUPERSEDED}
    if {"history_rule", "ranking"} & scene.off:
        return replace(found, order=[n for n in found.order if n in allowed], wanted=found.wanted or "past")
    order = found.order
    if found.changes and not found.wanted:
        order = [n for number in order for n in (*_ahead(found, number), number)]
    order = history.arranged(list(dict.fromkeys(order)), allowed, versions, found.wanted, table.target)
    if order and (needed := leaned_on(found, order[0])) and needed in allowed and needed not in order[:_NEAR]:
        order = list(dict.fromkeys([order[0], needed, *order]))
    return replace(found, order=order)


def _ended_other_words(found: Candidates, earlier: int, later: int) -> bool:
    """Whether a later record is known to have ended another part of an answer's record, and answers far less."""
    standing = found.versions.of(earlier)
    in_part = standing.state == State.CURRENT and any(link.later == later for link in standing.in_part)
    return in_part and 2 * found.chance(later) < found.chance(earlier)


def _ahead(found: Candidates, number: int) -> list[int]:
    """Its `doubts`, less an agent's reply to it, which mostly confirms in other words what it was told."""
    voices, pool = found.scene.voices, found.pool
    later = [n for n in doubts(found, number) if not _ended_other_words(found, number, n)]
    # An agent's report names what it changed.
    later = [n for n in later if n not in found.exchanges or found.findings.proposals.match.coverage[pool.row_of[n]]]
    return [n for n in later if found.previous.get(n) != number or not is_reply(voices[pool.voices[pool.row_of[n]]])]


def doubts(found: Candidates, number: int) -> list[int]:
    """The later answers that may have replaced a record and are in effect, latest first."""
    since, target, later = found.versions.since, found.findings.table.target, [number]
    for earlier in later:
        later += [
            new
            for (old, new), chance in found.changes.items()
            if old == earlier and chance >= POSSIBLE and since[new] <= target and new not in later
        ]
    return sorted(later[1:], key=lambda new: (since[new], new), reverse=True)


def leaned_on(found: Candidates, number: int) -> int | None:
    """The turn without which a brief answer makes no sense: what it corrects, or the question that it answers."""
    pool, held = found.pool, found.findings.proposals.match.coverage
    row = pool.row_of[number]
    if pool.trait("words")[row] > FRAGMENT_WORDS or found.chance(number) < ANSWERS:
        return None
    before = found.previous.get(number, 0)
    near = [turn for turn in (found.previous.get(before, 0), before) if turn in pool.row_of]
    needed = [turn for turn in near if may_replace(found, turn, number)] or [turn for turn in near if turn == before]
    return next((turn for turn in needed if held[pool.row_of[turn]] > held[row]), None)


def may_replace(found: Candidates, earlier: int, later: int) -> bool:
    """Whether a link or the reader says that one record has ended another, or may have."""
    return later in found.versions.of(earlier).replaced_by or found.changes.get((earlier, later), 0) >= POSSIBLE
