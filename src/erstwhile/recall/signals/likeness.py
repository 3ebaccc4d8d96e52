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
    """BM25, coverage, phrases, identifiers with their near misses, and who used a term first (rows are in order)."""
    pool, match = found.pool, found.match
    column = {term: place for place, term in enumerate(probe.terms)}
    exact, near, compound = np.zeros((3, pool.size), np.float32)
    codes = sum(word.is_code for word in probe.words)
    for place, word in enumerate(probe.words):
        if word.verbatim:
            whole = match.counts[:, column[word.verbatim[0]]] > 0
            compound += whole / sum(bool(other.verbatim) for other in probe.words)
            if word.is_code:
                exact += whole / codes
                near = np.maximum(near, ~whole * match.held[:, place] * (pool.trait("code") > 0))
    stems = [term for word in probe.words for term in word.stems]
    pairs = pool.terms[:-1] * np.uint32(31) + pool.terms[1:]
    wanted = [(31 * first + second) % 2**32 for first, second in zip(stems, stems[1:], strict=False)]  # noqa: RUF007
    phrases = np.bincount(pool.term_rows[:-1][np.isin(pairs, wanted)], minlength=pool.size)
    said = np.where(match.held > 0.5, np.arange(pool.size)[:, None], pool.size)
    _, first, uses = np.unique(pool.terms, return_index=True, return_counts=True)
    return {
        "bm25": scaled(match.bm25),
        "bm25_place": np.where(match.bm25 > 0, 1 / (1 + standing_out(match.bm25)), 0),
        "coverage": match.coverage,
        "known_coverage": match.held @ emphasis(probe.word_weights * ~probe.unseen),
        "matched": np.log1p(match.held.sum(1)),
        "rarest": (match.held * scaled(np.append(probe.word_weights, 0))[:-1]).max(1, initial=0),
        "phrase": np.minimum(phrases, 2),
        "first_mention": ((match.held > 0.5) & (said == said.min(0))) @ emphasis(probe.word_weights),
        "novelty": np.log1p(np.bincount(pool.term_rows[first], minlength=pool.size)),
        "own_terms": np.log1p(np.bincount(pool.term_rows[first[uses == 1]], minlength=pool.size)),
        "compound": compound,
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
        "words_place": standing_out(match.words),
        "relative": relative @ emphasis(weights),
        "best_word": (relative * scaled(weights)).max(1),
        "worst_word": likeness.min(1),
        "worst_rare_word": ((0.6 - likeness) * scaled(weights)).max(1),
        "unseen_words": likeness @ emphasis(weights * unseen),
        "unanchored_gap": unanchored - unanchored.max(),
        "topical_gap": match.topical - match.topical.max(),
        "topical_place": standing_out(match.topical),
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
