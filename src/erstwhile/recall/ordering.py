"""From fitted scores to an order: the rules that hold whatever the weights say, short of the history rule."""

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.index import cards
from erstwhile.language.contrast import names_another
from erstwhile.recall import ranking
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.paths.causal import textual_ties
from erstwhile.recall.paths.connections import by_record
from erstwhile.recall.pool import Pool
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.signals import timing
from erstwhile.store import records
from erstwhile.types import DAY, Kind

_RERANKED, _RERANKED_CHARACTERS = 14, 420
_RERANKER_WEIGHT = 0.25
_FRESH_DOCUMENT, _DOCUMENT_DAYS = 1.5, 180
_LAPSED = 3.0
_ASKS_WHY, _EXPLANATIONS = 0.3, 2
_NEAR_MISS = 0.2
_FEW_HOLDERS = 3
_NEWS = ("change", "start", "stop", "revert", "correct")
_PARALLELS = 8
_PLAINER, _LIKELY, _SURER, _CLOSE = 0.75, 0.5, 0.3, 1.0
_WHOLE = 0.99
_UNSPACED = 10.0


def final_scores(scene: Scene, inquiry: Inquiry, findings: Findings, notices: list[str]) -> Floats:
    """The fitted score, with what it does not see: fresh documents, lapsed beliefs, chains of causes, and `deep`."""
    if "ranking" in scene.off:
        return _own_scores(scene, findings)
    found, pool = findings.candidates, findings.candidates.pool
    scores = findings.scores.score.copy()
    if documents := [number for number in set(pool.voices) if scene.voices[number].kind == Kind.DOC]:
        age = np.abs(findings.table.target - pool.at) / DAY
        scores += np.isin(pool.voices, documents) * _FRESH_DOCUMENT * (np.exp(-age / _DOCUMENT_DAYS) - 0.5)
    if inquiry.unspaced:
        scores += _UNSPACED * found.match.coverage  # the weights know only English, where shared letters mean little
    lapsed = (number for number, standing in found.standings.items() if standing.lapsed)
    scores -= pool.spread(dict.fromkeys(lapsed, _LAPSED if inquiry.asked.target is None else 0.0))
    why = float(inquiry.intent[ranking.INTENTS.index("why")])
    if why > _ASKS_WHY and "causal" not in scene.off:
        best = np.argsort(-np.where(found.eligible, scores, -np.inf), kind="stable")[:_EXPLANATIONS]
        scores = np.maximum(scores, np.minimum(scores + why * textual_ties(pool, best), scores[best].min() - 0.01))
    for cue, reached in (("why", found.causes.causes), ("effect", found.causes.effects)):
        if cue in inquiry.asked.cues and found.causes.stated:
            weight = pool.spread({n: w for n, w in reached.items() if n in found.causes.stated})
            scores = np.where(weight > 0, np.maximum(scores, scores.max() + np.log(weight.clip(1e-9))), scores)
    if scene.query.deep:
        try:
            scores = _reranked(scene, inquiry, findings, scores)
        except ModelError as error:
            notices.append(f"searched without the reranker: {error}")
    return np.asarray(scores, np.float32)


def in_order(scene: Scene, inquiry: Inquiry, findings: Findings, scores: Floats) -> list[int]:
    """The eligible rows, best first."""
    pool = findings.candidates.pool
    rows = np.lexsort((-pool.records, -scores))
    rows = rows[findings.candidates.eligible[rows]]
    if "ranking" not in scene.off and "keyword" not in scene.off:
        rows = _fuller_first(scene, inquiry, findings, _plain_answer_first(findings, rows))
        rows = _identifiers_first(inquiry, findings, rows)
    if (scene.query.between or inquiry.only_when) and "timeline" not in scene.off:
        window = inquiry.asked.windows[0]
        told, said = timing.about(pool, window) > 0, timing.said_in(pool, window)
        elsewhere = np.nan_to_num(findings.table.column("timeline.elsewhere")) > 0
        rows = rows[np.argsort(np.where(told | (said & ~elsewhere), 0, np.where(said, 1, 2))[rows], kind="stable")]
    copies: dict[int, list[int]] = {}
    for row in rows.tolist():
        copies.setdefault(pool.cards[row].digest, []).append(row)
    return [same[0] for same in copies.values()] + [same[1] for same in copies.values() if len(same) > 1]


def _plain_answer_first(findings: Findings, rows: np.ndarray) -> np.ndarray:
    """In a close call, a record in the question's own words beats a later one that may not even be on the subject."""
    relevance, coverage = findings.scores.relevance, findings.candidates.match.coverage
    place = int(relevance[rows].argmax())
    best, leader = rows[place], rows[0]
    plain = coverage[best] - coverage[leader] > _PLAINER and findings.table.since[best] <= findings.table.target
    close = findings.scores.score[leader] - findings.scores.score[best] < _CLOSE
    if plain and close and relevance[leader] < min(_LIKELY, relevance[best] - _SURER):
        return np.concatenate([[best], np.delete(rows, place)])
    return rows


def _fuller_first(scene: Scene, inquiry: Inquiry, findings: Findings, rows: np.ndarray) -> np.ndarray:
    """Of two statements cut to one pattern, the one about the thing named leads.

    Being later, "the production port is 443" would otherwise pass for an update of "the staging port is 8080". News of
    a change often leaves its subject out, so it gives way only where it names another.
    """
    pool, held, leader = findings.candidates.pool, findings.candidates.match.held, rows[0]
    if inquiry.asked.windows:
        return rows
    own, news = pool.terms_of(leader), any(pool.trait(name)[leader] for name in _NEWS)
    for place, row in enumerate(rows[1:_PARALLELS].tolist(), 1):
        if not ((held[row] >= held[leader]).all() and (held[row] - held[leader] > _WHOLE).any()):
            continue
        other = pool.terms_of(row)
        parallel = 2 * len(own & other) >= max(len(own), len(other)) and len(own - other) >= len(other - own)
        if (parallel and not news) or names_another(*_texts(scene, pool, leader, row), inquiry.asked.text):
            return np.concatenate([[row], np.delete(rows, place)])
    return rows


def _texts(scene: Scene, pool: Pool, one: int, other: int) -> tuple[str, str]:
    pair = pool.cards[one], pool.cards[other]
    stored = records.by_numbers(scene.engine.store, [card.record for card in pair])
    first, second = (cards.passage(card, stored[card.record].text) for card in pair)
    return first, second


def _identifiers_first(inquiry: Inquiry, findings: Findings, rows: np.ndarray) -> np.ndarray:
    """An identifier's holders stand above its near misses, and the best leads unless a changing value is asked for."""
    exact, near = findings.table.column("keyword.exact")[rows], findings.table.column("keyword.near_miss")[rows]
    if not exact.any() or inquiry.asked.anchor:
        return rows
    holders = np.flatnonzero(exact == exact.max())
    last = holders[:_FEW_HOLDERS][-1]
    misses = (near > _NEAR_MISS) & (exact == 0)
    places = np.where(misses, np.maximum(np.arange(len(rows)), last + 0.5), np.arange(len(rows)))
    if inquiry.intent[ranking.STATE_INTENTS].sum() < 0.5 or len(inquiry.probe.words) == 1:
        places[holders[0]] = -1
    return np.asarray(rows[np.argsort(places, kind="stable")])


def _own_scores(scene: Scene, findings: Findings) -> Floats:
    """With `ranking` off: the raw score of the one path asked for, or else the rough blend."""
    found = findings.candidates
    paths = set(scene.query.paths or ())
    if paths == {"keyword"}:
        return found.match.bm25
    if paths == {"semantic"}:
        return found.match.cosine
    if paths in ({"graph"}, {"associate"}):
        return found.pool.spread(by_record(found.walk.ranks()))
    return found.match.topical


def _reranked(scene: Scene, inquiry: Inquiry, findings: Findings, scores: Floats) -> Floats:
    """The cross-encoder knows nothing of time and favours the oldest wording, so it says less about a state."""
    pool = findings.candidates.pool
    rows = np.argsort(-np.where(findings.candidates.eligible, scores, -np.inf), kind="stable")[:_RERANKED]
    stored = records.by_numbers(scene.engine.store, pool.records[rows].tolist())
    texts = []
    for card in (pool.cards[row] for row in rows):
        speaker = (
            f"{stored[card.record].speaker}: " if inquiry.asked.conversants and stored[card.record].speaker else ""
        )
        texts.append(speaker + cards.passage(card, stored[card.record].text)[:_RERANKED_CHARACTERS])
    logits = scene.engine.models.reranker().score(inquiry.asked.text, texts)
    blended = scores.copy()
    blended[rows] += (
        _RERANKER_WEIGHT * (1 - 0.7 * inquiry.intent[ranking.STATE_INTENTS].sum()) * (logits - logits.min())
    )
    return blended
