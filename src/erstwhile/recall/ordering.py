"""From fitted scores to an order: the rules that hold whatever the weights say, short of the history rule."""

import numpy as np

from erstwhile.recall import ranking
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.paths.causal import textual_ties
from erstwhile.recall.paths.connections import by_record
from erstwhile.recall.scene import Floats, Scene
from erstwhile.types import DAY, Kind

_FRESH_DOCUMENT, _DOCUMENT_DAYS = 1.5, 180
_LAPSED = 3.0
_EXPLANATIONS = 2
_NEAR_MISS = 0.2
_FEW_HOLDERS = 3


def final_scores(scene: Scene, inquiry: Inquiry, findings: Findings) -> Floats:
    """The fitted score, with what it does not see: fresh documents, lapsed beliefs and chains of causes."""
    if "ranking" in scene.off:
        return _own_scores(scene, findings)
    found, pool = findings.proposals, findings.proposals.pool
    scores = findings.scores.score.copy()
    if documents := [number for number in set(pool.voices) if scene.voices[number].kind == Kind.DOC]:
        age = np.abs(findings.table.target - pool.at) / DAY
        scores += np.isin(pool.voices, documents) * _FRESH_DOCUMENT * (np.exp(-age / _DOCUMENT_DAYS) - 0.5)
    lapsed = (number for number, standing in found.standings.items() if standing.lapsed)
    scores -= pool.spread(dict.fromkeys(lapsed, _LAPSED if inquiry.asked.target is None else 0.0))
    why = float(inquiry.intent[ranking.INTENTS.index("why")])
    if ranking.asks_why(inquiry.intent) and "causal" not in scene.off:
        best = np.argsort(-np.where(found.eligible, scores, -np.inf), kind="stable")[:_EXPLANATIONS]
        scores = np.maximum(scores, np.minimum(scores + why * textual_ties(pool, best), scores[best].min() - 0.01))
    for cue, reached in (("why", found.causes.causes), ("effect", found.causes.effects)):
        if cue in inquiry.asked.cues and found.causes.stated:
            weight = pool.spread({n: w for n, w in reached.items() if n in found.causes.stated})
            scores = np.where(weight > 0, np.maximum(scores, scores.max() + np.log(weight.clip(1e-9))), scores)
    return np.asarray(scores, np.float32)


def in_order(scene: Scene, inquiry: Inquiry, findings: Findings, scores: Floats) -> list[int]:
    """The eligible records, best first."""
    pool = findings.proposals.pool
    rows = np.lexsort((-pool.records, -scores))
    rows = rows[findings.proposals.eligible[rows]]
    if "ranking" not in scene.off and "keyword" not in scene.off:
        rows = _identifiers_first(inquiry, findings, rows)
    if (scene.query.between or inquiry.only_when) and "timeline" not in scene.off:
        window = inquiry.asked.windows[0]
        told, said = pool.about(window.start, window.end) > 0, pool.said_in(window.start, window.end)
        elsewhere = np.nan_to_num(findings.table.column("timeline.elsewhere")) > 0
        rows = rows[np.argsort(np.where(told | (said & ~elsewhere), 0, np.where(said, 1, 2))[rows], kind="stable")]
    copies: dict[int, list[int]] = {}
    for row in rows.tolist():
        copies.setdefault(pool.cards[row].digest, []).append(pool.cards[row].record)
    return [same[0] for same in copies.values()] + [same[1] for same in copies.values() if len(same) > 1]


def _identifiers_first(inquiry: Inquiry, findings: Findings, rows: np.ndarray) -> np.ndarray:
    """An identifier's holders stand above its near misses, and the best leads unless a changing value is asked for."""
    exact = findings.table.column("keyword.exact")[rows]
    if not exact.any() or inquiry.asked.anchor:
        return rows
    holders = np.flatnonzero(exact == exact.max())
    last = holders[:_FEW_HOLDERS][-1]
    misses = (findings.table.column("keyword.near_miss")[rows] > _NEAR_MISS) & (exact == 0)
    places = np.where(misses, np.maximum(np.arange(len(rows)), last + 0.5), np.arange(len(rows)))
    if inquiry.intent[ranking.STATE_INTENTS].sum() < 0.5 or len(inquiry.probe.words) == 1:
        places[holders[0]] = -1
    return np.asarray(rows[np.argsort(places, kind="stable")])


def _own_scores(scene: Scene, findings: Findings) -> Floats:
    """With `ranking` off: the raw score of the one path asked for, or else the rough blend."""
    found = findings.proposals
    paths = set(scene.query.paths or ())
    if paths == {"keyword"}:
        return found.match.bm25
    if paths == {"semantic"}:
        return found.match.cosine
    if paths in ({"graph"}, {"associate"}):
        return found.pool.spread(by_record(found.walk.ranks()))
    return found.match.topical
