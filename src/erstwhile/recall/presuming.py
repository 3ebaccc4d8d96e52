"""Where the reader cannot compare two turns, presume that the later of two close rivals may have replaced the earlier.

That puts the later first and has both shown. Nothing is labelled.
"""

from dataclasses import replace
from itertools import permutations

from erstwhile.models.english import ENGLISH
from erstwhile.recall import ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.types import Source
from erstwhile.versions.pairs import POSSIBLE

_COMPARED = 4
_OF_THE_PRESENT = 0.15
"""The chance that a question asks for a present value, from which it can have rival answers."""
_ALIKE, _BEHIND, _BEHIND_PER_COSINE = 0.3, 1.0, 8.0
"""The cosine from which two turns are rivals, how far below the first they may score, and more if they are closer."""


def presume(found: Candidates) -> Candidates:
    """The candidates with a possible change for each such pair that has the first of them in it."""
    pool, front, since = found.pool, found.order[:_COMPARED], found.versions.since
    foreign = found.inquiry.probe.language != ENGLISH
    if found.wanted or pool.vectors is None or {"noticed", "ranking"} & found.scene.off:
        return found
    if found.inquiry.intent[ranking.INTENTS.index("current")] < _OF_THE_PRESENT:
        return found
    presumed = {}
    for old, new in permutations(front, 2):
        if front[0] in (old, new) and since[old] < since[new] and (foreign or found.illegible & {old, new}):
            one, other = found.rows([old, new])
            earlier, later = (found.scene.voices[pool.voices[row]] for row in (one, other))
            trusted = Source(later.source).authority >= Source(earlier.source).authority
            closeness = pool.vectors[one] @ pool.vectors[other] - _ALIKE
            near = abs(found.scores[one] - found.scores[other]) < _BEHIND + _BEHIND_PER_COSINE * closeness
            if closeness >= 0 and near and trusted and earlier.scope == later.scope:
                presumed[old, new] = POSSIBLE
    return replace(found, changes=presumed | found.changes) if presumed else found
