"""Label, at question time, the statements that a later one plainly replaced though nothing links them.

Nothing is stored. The labels are given only to a question about a state, among records that are all but surely
answers to it, and never against a link that somebody undid.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from erstwhile.index.standing import Standing
from erstwhile.language.lexicon import RELATIONS
from erstwhile.language.terms import terms
from erstwhile.recall import ranking
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.scene import Scene
from erstwhile.store import links
from erstwhile.types import Kind, Source, State

_ABOUT_A_STATE = 0.5
_SURELY_RELEVANT = 0.7
_LEAD = 1.0
_MOST = 6
_RELATIONS = sorted(set(terms(" ".join(RELATIONS))))


def with_noticed(scene: Scene, inquiry: Inquiry, findings: Findings, leader: int) -> dict[int, Standing]:
    """The candidates' standings, where the answers that the row `leader` clearly beats and follows are superseded."""
    found, since, scores = findings.candidates, findings.table.since, findings.scores
    about_a_state = sum(inquiry.intent[ranking.INTENTS.index(name)] for name in ("current", "as_of"))
    if "noticed" in scene.off or about_a_state < _ABOUT_A_STATE or scores.relevance[leader] < _SURELY_RELEVANT:
        return found.standings
    beaten = (scores.relevance >= _SURELY_RELEVANT) & (scores.score < scores.score[leader] - _LEAD)
    people = found.pool.counts(_RELATIONS) > 0
    beaten &= (people == people[leader]).all(1)  # "my sister works at" is not replaced by "I work at"
    rivals = np.flatnonzero(
        found.eligible & beaten & (since < since[leader]) & (since[leader] <= findings.table.target)
    )
    rows = [*sorted(rivals.tolist(), key=since.__getitem__)[-_MOST:], leader]
    standings = dict(found.standings)
    for earlier, later in pairwise(rows):
        old, new = (int(found.pool.records[row]) for row in (earlier, later))
        before = standings.get(old, Standing())
        if before == replace(Standing(), replaces=before.replaces) and _may_replace(scene, findings, earlier, later):
            standings[old] = replace(
                before, state=State.SUPERSEDED, replaced_by=[new], valid_to=int(since[later]), noticed=True
            )
    return standings


def _may_replace(scene: Scene, findings: Findings, earlier: int, later: int) -> bool:
    pool = findings.candidates.pool
    old, new = (scene.voices[pool.voices[row]] for row in (earlier, later))
    if old.scope != new.scope or Kind.DOC in (old.kind, new.kind) or pool.terms_of(later) <= pool.terms_of(earlier):
        return False
    if Source(new.source).authority < Source(old.source).authority:
        return False
    if old.speaker != new.speaker and findings.table.column("priors.me")[earlier] > 0:
        return False  # what one person says of themselves is not replaced by another
    ends = int(pool.records[later]), int(pool.records[earlier])
    if findings.candidates.standings.get(ends[0], Standing()).state != State.CURRENT:
        return False
    return links.get(scene.engine.store, *ends, links.SUPERSEDES) is None
