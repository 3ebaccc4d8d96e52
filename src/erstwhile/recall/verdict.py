"""Whether the first five hits hold the answer, and what is missing if they seem not to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from erstwhile.language.questions import kind_wanted
from erstwhile.models.english import ENGLISH, OTHER_LATIN
from erstwhile.recall import ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.ranking import log_odds
from erstwhile.recall.results import Verdict
from erstwhile.recall.scene import Floats
from erstwhile.recall.signals import Table
from erstwhile.recall.weights import Weights
from erstwhile.types import State

JUDGED = 5
_SIGNALS = (
    *("keyword.coverage", "keyword.known_coverage", "keyword.bm25", "keyword.exact", "keyword.near_miss"),
    *("keyword.matched", "semantic.cosine", "semantic.centred"),
    *("semantic.centred_gap", "tokens.words", "tokens.worst_word", "tokens.worst_rare_word", "tokens.unseen_words"),
    *("tokens.topical_gap", "neighbours.window_words_gain", "neighbours.answers", "speaker.named"),
    *("speaker.somebody_else", "priors.lacks_kind", "priors.holds_kind", "priors.asks", "priors.maybe", "priors.not"),
    *("priors.number", "timeline.said_in", "timeline.about", "associate.names", "associate.names_meet"),
    *("as_of.like_best", "as_of.replaces", "keyword.other_language"),
)
_OF_BEST_READ = (
    *("keyword.coverage", "keyword.exact", "keyword.near_miss", "semantic.cosine", "tokens.words"),
    *("tokens.worst_word", "speaker.somebody_else", "priors.lacks_kind", "priors.asks"),
)
_UNMATCHED = 0.42
_LOOKUP = 3
"""Content words in a question that only asks what is known about a name."""
_MOSTLY = 0.8
"""The mean strength from which a question is `found` though one of its parts is `weak`."""


class Judgement(NamedTuple):
    """A verdict, the chance behind it, and what seems to be missing if it is not `found`."""

    verdict: Verdict
    strength: float
    missing: str | None


def verdict_inputs(table: Table, scores: ranking.Scores, intent: Floats, rows: Sequence[int]) -> Floats:
    """The question's signals, those of the first hit and of the best plain match, and the best among five hits."""
    signals = table.signals[:, _columns(table.names)]
    first = list(rows[:JUDGED])
    closest = int(np.where(table.eligible, table.column("tokens.topical_gap"), -np.inf).argmax())
    chances = np.sort(scores.relevance[first])[::-1].clip(1e-4, 1 - 1e-4)
    chances = np.append(chances, np.full(JUDGED, 1e-4))[:3]
    shares = ranking.softmax(np.where(table.eligible, scores.score, np.float32(-99)))
    overall = [
        shares[first[0]],
        shares[first].sum(),
        np.log(scores.relevance[table.eligible].sum() + 1e-3),
        scores.score[first[0]],
    ]
    pieces = (
        table.asked,
        intent,
        signals[first[0]],
        signals[closest],
        signals[first].max(0),
        np.log(chances / (1 - chances)),
        overall,
    )
    return np.concatenate(pieces, dtype=np.float32)


@cache
def _columns(names: tuple[str, ...]) -> list[int]:
    return [names.index(name) for name in _SIGNALS]


def judge(weights: Weights, inquiries: Sequence[Inquiry], parts: Sequence[Candidates | None]) -> Judgement:
    """The verdict on a whole question. It is not `found` while one part has nothing."""
    each = [_judged(weights, inquiry, part) for inquiry, part in zip(inquiries, parts, strict=True)]
    weakest, strength = min(each, key=lambda one: one.strength), fmean(one.strength for one in each)
    verdicts = {one.verdict for one in each}
    mixed = Verdict.FOUND if verdicts == {Verdict.FOUND, Verdict.WEAK} and strength >= _MOSTLY else Verdict.WEAK
    return Judgement(verdicts.pop() if len(verdicts) == 1 else mixed, round(strength, 4), weakest.missing)


def judged_records(found: Candidates) -> list[int]:
    """The first hits that can answer. One that has ended, with no later version among the hits, cannot."""
    ended = set() if found.wanted else found.versions.ended(found.order)
    return ([number for number in found.order if number not in ended] or found.order)[:JUDGED]


def unread_strength(weights: Weights, found: Candidates, first: list[int]) -> float:
    """The chance that the records `first` hold the answer, by their signals alone."""
    findings, rows = found.findings, found.rows(first).tolist()
    table = findings.table
    if not found.wanted and (ended := found.versions.ended(found.order) - {*first}):
        table = replace(table, eligible=table.eligible & ~np.isin(found.pool.records, list(ended)))
    inputs = verdict_inputs(table, findings.scores, found.inquiry.intent, rows)
    return float(ranking.sigmoid(weights.network("verdict")(inputs[None]))[0])


def read_inputs(weights: Weights, found: Candidates) -> Floats:
    """The signals of the verdict on hits that were read. What replaces an answer is as sure as that answer."""
    first, versions, table = judged_records(found), found.versions, found.findings.table
    inherited = {later: found.chance(n) for n in sorted(found.answers, key=found.chance) for later in versions.later(n)}
    chances = np.array([max(found.chance(n), inherited.get(n, 0)) for n in first] + [0.0])
    rows = found.rows(first)
    inside = 1 - np.nan_to_num(table.column("timeline.outside")[rows])
    best = rows[chances[:-1].argmax()]
    own = [chances[0], *np.sort(chances)[-2:], (chances[:-1] * inside).max(), unread_strength(weights, found, first)]
    signals = [
        *log_odds(np.array(own)),
        *own,
        *log_odds(found.findings.scores.relevance[[best, rows[0]]]),
        *(np.nan_to_num(table.column(name)[best]) for name in _OF_BEST_READ),
        ranking.softmax(found.scores[found.rows(found.order)])[0],
        inside.max(),
        bool(found.inquiry.probe.unknown),
        found.inquiry.probe.unseen.sum() / max(len(found.inquiry.probe.words), 1),
    ]
    return np.array([*signals, *found.question_signals], np.float32)


def _judged(weights: Weights, inquiry: Inquiry, found: Candidates | None) -> Judgement:
    anchor = inquiry.asked.anchor
    if anchor and inquiry.asked.anchor_at is None and (anchor.precise or anchor.relation == "between"):
        return Judgement(Verdict.NOTHING, 0.0, f"nothing about {_listed([repr(one) for one in anchor.phrases])}")
    if found is None or not found.order:
        return Judgement(Verdict.NOTHING, 0.0, missing(inquiry, [], 0))
    inquiry, first = found.inquiry, judged_records(found)
    rows = found.rows(first).tolist()
    if found.answers:
        low, high = weights["read_thresholds"].tolist()
        chance = float(ranking.sigmoid(weights.network("read_verdict")(read_inputs(weights, found)[None]))[0])
        if "about" in inquiry.asked.cues and _holds_every_name(found, rows[0]) and len(inquiry.probe.words) <= _LOOKUP:
            chance = max(chance, unread_strength(weights, found, first), low)  # any mention answers such a question
    else:
        low, high = weights["thresholds"].tolist()
        chance = unread_strength(weights, found, first)
    if _empty_time(inquiry, found.findings, rows):
        chance = min(chance, low / 2)
    elif _is_doubtful(found, first):
        chance = min(chance, high - 0.01)
    verdict = Verdict.FOUND if chance >= high else Verdict.WEAK if chance >= low else Verdict.NOTHING
    return Judgement(verdict, chance, missing(inquiry, rows, chance))


def _holds_every_name(found: Candidates, row: int) -> bool:
    marks = list({name.mark for name in found.inquiry.probe.named})
    return bool(marks) and bool(found.pool.counts(marks)[row].all())


def _is_doubtful(found: Candidates, first: list[int]) -> bool:
    """What keeps any match short of `found`."""
    scene, versions = found.scene, found.versions
    if found.inquiry.probe.unknown or _too_early(found.inquiry, found.findings, found.rows(first).tolist()):
        return True
    if found.unread or _strangers(found.inquiry, found.findings, found.pool.row_of[first[0]]):
        return True
    if not found.wanted:
        return first[0] in versions.ended(found.order)
    matched = found.pool.records[np.where(found.findings.table.eligible, found.scores, -np.inf).argmax()]
    return not scene.query.history and versions.of(int(matched)).state == State.SUPERSEDED


def _strangers(inquiry: Inquiry, findings: Findings, row: int) -> list[str]:
    """Words that may be names of something else than a row is about. Another script would spell a name otherwise."""
    scripts = {
        max(int(findings.proposals.pool.profile["language"][row]), OTHER_LATIN),
        max(inquiry.probe.language, OTHER_LATIN),
    }
    return [*inquiry.guesses, *(inquiry.probe.capitalised if len(scripts) == 1 else ())]


def _too_early(inquiry: Inquiry, findings: Findings, rows: Sequence[int]) -> bool:
    """Whether it asks what happened on a certain day, and the first hit was said before that day and not about it."""
    asked, pool = inquiry.asked, findings.proposals.pool
    if len(asked.windows) != 1 or asked.anchor or not {"past", "yes_no"} <= asked.cues:
        return False
    window = asked.windows[0]
    happening = window.belief == 1 and asked.text.lower().lstrip().startswith(("did", "has", "have"))
    return happening and pool.at[rows[0]] < window.start and not pool.about(window.start, window.end)[rows[0]]


def missing(inquiry: Inquiry, rows: Sequence[int], chance: float) -> str | None:
    """The plainest thing that the question asks for and the first hits lack."""
    probe, findings, first = inquiry.probe, inquiry.findings, list(rows[:JUDGED])
    if probe.unknown:
        return f"nothing about {_listed(probe.unknown[:3])}"
    if findings is None or not first:
        return "nothing recorded matches"
    if strangers := _strangers(inquiry, findings, first[0]):
        return f"nothing about {_listed(strangers[:3])}"
    table, match = findings.table, findings.proposals.match
    named = [name.text for name in probe.named]
    of_whom = f" for {named[0]}" if named else ""
    wanted = kind_wanted(inquiry.asked.text)
    if wanted and table.column("priors.lacks_kind")[first[0]] > 0:
        return f"nothing about {wanted[0]}{of_whom}"
    if _empty_time(inquiry, findings, first) or _too_early(inquiry, findings, first):
        return "nothing from that time"
    lacking = (_UNMATCHED - match.likeness[first].max(0)) * (match.held[first].max(0) == 0) * probe.word_weights
    places = sorted(place for place in np.argsort(-lacking)[:2].tolist() if lacking[place] > 0)
    # Where the answer is probably there, a word that nothing matches was probably put another way.
    if places and chance < 0.5 and probe.language == ENGLISH:
        return f"nothing about {_listed([repr(probe.text[slice(*probe.spans[place])]) for place in places])}{of_whom}"
    if table.column("speaker.somebody_else")[match.topical.argmax()] > 0:
        return f"the closest match was not said by {min(inquiry.asked.speakers)}"
    if len(named) > 1 and not np.any(table.column("associate.names_meet") > 0):
        return f"nothing that mentions both {named[0]} and {named[1]}"
    return None


def _empty_time(inquiry: Inquiry, findings: Findings, rows: Sequence[int]) -> bool:
    """Whether only a time was asked about, and none of the first hits is from near it."""
    return inquiry.only_when and bool(np.all(findings.table.column("timeline.outside")[list(rows[:JUDGED])] > 0.9))


def _listed(items: Sequence[str]) -> str:
    return " or ".join(items)
