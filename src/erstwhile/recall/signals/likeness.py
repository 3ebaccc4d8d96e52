"""How like the question a candidate is: in its terms, its meaning, and word by word."""

import numpy as np

from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.pool import FEW, emphasis, scaled, unit
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats

Signals = dict[str, np.ndarray]


def standing_out(values: Floats) -> Floats:
    """The log of each value's place among them all, ties sharing the worst."""
    return np.asarray(np.log(len(values) - np.searchsorted(np.sort(values), values)), np.float32)


def keyword(probe: Probe, found: Proposals) -> Signals:
    """BM25, coverage, identifiers with their near misses, and who used a term first (rows are in order)."""
    pool, match = found.pool, found.match
    column = {term: place for place, term in enumerate(probe.terms)}
    exact, near = np.zeros((2, pool.size), np.float32)
    codes = [(place, word) for place, word in enumerate(probe.words) if word.is_code and word.verbatim]
    for place, word in codes:
        whole = match.counts[:, column[word.verbatim[0]]] > 0
        exact += whole / len(codes)
        near = np.maximum(near, ~whole * match.held[:, place] * (pool.trait("code") > 0))
    said = np.where(match.held > 0.5, np.arange(pool.size)[:, None], pool.size)
    return {
        "bm25": scaled(match.bm25),
        "coverage": match.coverage,
        "known_coverage": match.held @ emphasis(probe.word_weights * ~probe.unseen),
        "matched": np.log1p(match.held.sum(1)),
        "first_mention": ((match.held > 0.5) & (said == said.min(0))) @ emphasis(probe.word_weights),
        "exact": exact,
        "near_miss": near,
        "other_language": pool.profile["language"] != probe.language,
    }


def semantic(probe: Probe, found: Proposals) -> Signals:
    """Cosines, plain and with what all the candidates share taken out."""
    cosine = found.match.cosine
    distinct = cosine - 0.1
    if probe.vector is not None and found.pool.centred:
        spread, centre = found.pool.centred
        distinct = np.where(found.pool.encoded, spread @ unit(probe.vector - centre), distinct)
    return {
        "cosine": cosine,
        "cosine_gap": cosine - cosine.max(),
        "centred": distinct,
        "centred_gap": distinct - distinct.max(),
        "centred_place": standing_out(distinct),
    }


def tokens(asked: Asked, probe: Probe, found: Proposals) -> Signals:
    """Each word of the question against its best match in the candidate."""
    match = found.match
    likeness = match.likeness if probe.words else np.zeros((found.pool.size, 1), np.float32)
    weights = probe.word_weights if probe.words else np.ones(1, np.float32)
    usual = (likeness.sum(0) + 0.15 * FEW) / (len(likeness) + FEW)
    relative = np.maximum(likeness - usual, 0) / np.maximum(likeness.max(0) - usual, 0.15)
    unseen = probe.unseen if probe.words else np.zeros(1, np.bool_)
    rest = weights
    if asked.anchor and probe.words:
        rest = weights * [word.plain not in " ".join(asked.anchor.phrases).lower() for word in probe.words]
    unanchored = likeness @ emphasis(rest)
    return {
        "words": match.words,
        "words_gap": match.words - match.words.max(),
        "relative": relative @ emphasis(weights),
        "best_word": (relative * scaled(weights)).max(1),
        "worst_word": likeness.min(1),
        "worst_rare_word": ((0.6 - likeness) * scaled(weights)).max(1),
        "unseen_words": likeness @ emphasis(weights * unseen),
        "unanchored_gap": unanchored - unanchored.max(),
        "topical_gap": match.topical - match.topical.max(),
    }


def overall(probe: Probe, found: Proposals) -> dict[str, float]:
    """How well anything at all matches."""
    match = found.match
    best = match.likeness.max(0) if probe.words else np.zeros(1)
    return {
        "best_cosine": float(match.cosine.max()),
        "best_words": float(match.words.max()),
        "best_coverage": float(match.coverage.max()),
        "worst_word_anywhere": float(best.min()),
        "words_anywhere": float(best.mean()),
        "best_in_other_language": float(found.pool.profile["language"][match.cosine.argmax()] != probe.language),
        "few": 1 / (1 + found.pool.size / FEW),
    }
