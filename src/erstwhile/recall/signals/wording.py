"""What sort of question was asked, and what sort of statement each candidate makes."""

import numpy as np

from erstwhile.language.questions import CUES, kind_wanted
from erstwhile.language.traits import TRAITS
from erstwhile.models.english import ENGLISH, UNSPACED
from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.pool import emphasis
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Scene
from erstwhile.recall.signals.likeness import Signals
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.types import DAY

_PRIORS = (
    *("me", "change", "start", "stop", "revert", "correct", "maybe", "future", "temporary", "not", "rule", "cause"),
    *("trouble", "past", "number", "code", "words", "names", "asks"),
)
_COLUMNS = [TRAITS.index(name) for name in _PRIORS]


def question(scene: Scene, asked: Asked, probe: Probe) -> dict[str, float]:
    """Signals of the question alone."""
    anchor, stated = asked.anchor, scene.query.as_of is not None
    length = (asked.windows[0].end - asked.windows[0].start) / DAY if asked.windows else 0
    return {f"cue_{cue}": float(cue in asked.cues) for cue in CUES} | {
        "cue_as_of": float("as_of" in asked.cues or stated),
        "dated": float(bool(asked.dates) or stated or scene.query.between is not None),
        "vague": float(any(mention.vague for mention in asked.dates)),
        "window_length": float(np.log1p(min(length, 400))),
        "future": float(asked.target is not None and asked.target > scene.moment),
        "anchored": float(anchor is not None),
        "anchor_precise": float(bool(anchor and anchor.precise)),
        "anchor_before": float(bool(anchor and anchor.relation == "before")),
        "anchor_after": float(bool(anchor and anchor.relation in ("after", "since"))),
        "anchor_during": float(bool(anchor and anchor.relation in ("during", "between"))),
        "foreign": float(probe.language != ENGLISH),
        "unspaced": float(probe.language == UNSPACED),
        "conversant": float(bool(asked.conversants)),
        "length": float(np.log1p(len(probe.words))),
        "bare": len(probe.words) / max(len(probe.text.split()), len(probe.words), 1),
        "names": float(np.log1p(len(probe.named))),
        "names_share": len(probe.named) / max(len(probe.words), 1),
        "codes": float(any(word.is_code for word in probe.words)),
        "unknown": float(bool(probe.unknown)),
        "unseen": float(emphasis(probe.word_weights) @ probe.unseen),
        "wants_kind": float(kind_wanted(asked.text) is not None),
    }


def priors(asked: Asked, found: Proposals) -> Signals:
    """Traits of the candidate, and whether it holds the kind of thing asked for."""
    pool = found.pool
    wanted = kind_wanted(asked.text)
    holds = np.any([pool.trait(name) > 0 for name in wanted[1]], axis=0) if wanted else np.zeros(pool.size, np.bool_)
    dated = np.bincount(pool.dates[1], minlength=pool.size) > 0
    positions = np.array([card.id for card in pool.cards]) & ((1 << PASSAGE_BITS) - 1)
    traits = np.log1p(pool.profile["traits"][:, _COLUMNS], dtype=np.float32)
    return dict(zip(_PRIORS, traits.T, strict=True)) | {
        "terms": np.log1p(pool.lengths),
        "later_passage": positions > 0,
        "holds_kind": holds,
        "lacks_kind": ~holds & bool(wanted),
        "dated": dated,
    }
