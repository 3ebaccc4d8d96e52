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
_FURTHER, _IN_TRANSLATION = 0.15, 0.1
"""How much further from the question one of them may be, in cosine, and what another language adds to that."""


def presume(found: Candidates) -> Candidates:
    """The candidates with a possible change for each such pair that has the first of them in it."""
    front, since = found.order[:_COMPARED], found.versions.since
    foreign = found.inquiry.probe.language != ENGLISH
    if found.wanted or {"noticed", "ranking"} & found.scene.off:
        return found
    if found.inquiry.intent[ranking.INTENTS.index("current")] < _OF_THE_PRESENT:
        return found
    pairs = [(old, new) for old, new in permutations(front, 2) if front[0] in (old, new) and since[old] < since[new]]
    presumed = {
        pair: POSSIBLE for pair in pairs if (foreign or found.illegible & {*pair}) and _are_rivals(found, *pair)
    }
    return replace(found, changes=presumed | found.changes) if presumed else found


def _are_rivals(found: Candidates, earlier: int, later: int) -> bool:
    pool, (old, new) = found.pool, found.rows([earlier, later])
    first, second = (found.scene.voices[pool.voices[row]] for row in (old, new))
    if first.scope != second.scope or Source(second.source).authority < Source(first.source).authority:
        return False
    names = pool.counts(list({name.mark for name in found.inquiry.probe.named})) > 0
    cosine, languages = found.findings.proposals.match.cosine, pool.profile["language"]
    further = abs(cosine[old] - cosine[new]) - _IN_TRANSLATION * (languages[old] != languages[new])
    if further > _FURTHER or (names[old] > names[new]).any() or pool.vectors is None:
        return False
    closeness = pool.vectors[old] @ pool.vectors[new] - _ALIKE
    return bool(closeness >= 0 and found.scores[old] - found.scores[new] < _BEHIND + _BEHIND_PER_COSINE * closeness)
