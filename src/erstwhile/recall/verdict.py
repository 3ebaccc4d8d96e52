"""Whether the first five hits hold the answer, and what is missing if they seem not to."""

from collections.abc import Sequence

import numpy as np

from erstwhile.language.questions import kind_wanted
from erstwhile.recall import ranking
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.results import Verdict
from erstwhile.recall.scene import Floats
from erstwhile.recall.signals import Table
from erstwhile.recall.weights import Weights

JUDGED = 5
_SIGNALS = (
    *("keyword.coverage", "keyword.known_coverage", "keyword.bm25", "keyword.exact", "keyword.near_miss"),
    *("keyword.rarest", "keyword.matched", "keyword.phrase", "semantic.cosine", "semantic.centred"),
    *("semantic.centred_gap", "tokens.words", "tokens.worst_word", "tokens.worst_rare_word", "tokens.unseen_words"),
    *("tokens.topical_gap", "neighbours.window_words_gain", "neighbours.answers", "speaker.named"),
    *("speaker.somebody_else", "priors.lacks_kind", "priors.holds_kind", "priors.asks", "priors.maybe", "priors.not"),
    *("priors.number", "timeline.said_in", "timeline.about", "associate.names", "associate.names_meet"),
    *("as_of.like_best", "as_of.replaces", "graph.completes"),
)
_UNMATCHED, _WHOLE = 0.42, 0.99


def verdict_inputs(table: Table, scores: ranking.Scores, intent: Floats, rows: Sequence[int]) -> Floats:
    """The question's signals, those of the first hit and of the best plain match, and the best among five hits."""
    signals = table.signals[:, [table.names.index(name) for name in _SIGNALS]]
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


def strength(weights: Weights, inquiry: Inquiry, findings: Findings, rows: Sequence[int]) -> float:
    """The probability that the first five of `rows` hold the answer. A name never seen keeps it short of `found`."""
    inputs = verdict_inputs(findings.table, findings.scores, inquiry.intent, rows)
    chance = float(ranking.sigmoid(weights.network("verdict")(inputs[None]))[0])
    if inquiry.unspaced and findings.candidates.match.held[rows[0]].max() > _WHOLE:
        chance = max(chance, float(weights["thresholds"][0]) + 0.01)  # its particles look like words that are missing
    if _empty_time(inquiry, findings, rows):
        return min(chance, float(weights["thresholds"][0]) / 2)
    return min(chance, float(weights["thresholds"][1]) - 0.01) if inquiry.probe.unknown else chance


def verdict_for(weights: Weights, chance: float) -> Verdict:
    """The verdict that a strength earns."""
    nothing_below, found_from = weights["thresholds"]
    return Verdict.FOUND if chance >= found_from else Verdict.WEAK if chance >= nothing_below else Verdict.NOTHING


def missing(inquiry: Inquiry, rows: Sequence[int], chance: float) -> str | None:
    """The plainest thing that the question asks for and the first hits lack."""
    probe, findings, first = inquiry.probe, inquiry.findings, list(rows[:JUDGED])
    if probe.unknown:
        return f"nothing about {_listed(probe.unknown[:3])}"
    if findings is None or not first:
        return "nothing recorded matches"
    table, match = findings.table, findings.candidates.match
    named = [name.text for name in probe.named]
    of_whom = f" for {named[0]}" if named else ""
    wanted = kind_wanted(inquiry.asked.text)
    if wanted and table.column("priors.lacks_kind")[first[0]] > 0:
        return f"nothing about {wanted[0]}{of_whom}"
    if _empty_time(inquiry, findings, first):
        return "nothing from that time"
    lacking = (_UNMATCHED - match.likeness[first].max(0)) * (match.held[first].max(0) == 0) * probe.word_weights
    places = sorted(place for place in np.argsort(-lacking)[:2].tolist() if lacking[place] > 0)
    # Where the answer is probably there, a word that nothing matches was probably put another way.
    if places and chance < 0.5 and not inquiry.unspaced:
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
