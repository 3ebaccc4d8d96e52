"""The stages that hand rival answers to `versions`: read them in pairs, then weigh and apply what was read."""

from dataclasses import replace

import numpy as np

from erstwhile.recall.candidates import Candidates
from erstwhile.recall.presuming import presume
from erstwhile.recall.ranking import log_odds, sigmoid
from erstwhile.recall.reading import Budget, question_of
from erstwhile.recall.scene import Floats
from erstwhile.recall.weights import Weights
from erstwhile.versions import rivals
from erstwhile.versions.history import Versions
from erstwhile.versions.statements import is_reply

_OLD, _NEW = 1.0, 2.5
"""A change is at most so many times as likely as its earlier side answers, and its later, which may be oblique."""


def compare(found: Candidates, budget: Budget) -> Candidates:
    """Have the reader say of the likeliest pairs of answers whether the later ends the earlier."""
    scene, answers = found.scene, list(found.answers.values())
    if not answers:
        return found
    standings = rivals.with_ended_answers(answers, found.versions.standings, scene.moment)
    told = {answer.statement.row.n: answer.statement.since for answer in answers}
    since = found.versions.since | {n: at for n, at in told.items() if found.versions.of(n).valid_from is None}
    tokens = 0 if "noticed" in scene.off else budget.pairs
    # Where a record holds the identifier that was asked about, one with some other identifier is not its rival.
    exact = found.findings.table.column("keyword.exact") > 0
    other = ~exact & (found.pool.trait("code") > 0) & exact.any()
    answers = [answer for answer in answers if not other[found.pool.row_of[answer.statement.row.n]]]
    pairs = rivals.compare(scene.engine, question_of(found), answers, standings, tokens)
    return replace(found, versions=Versions(standings, since, found.versions.skips), pairs=pairs)


def inputs(found: Candidates) -> Floats:
    """For each pair that was read: the reader's verdict, and how far each side is an answer and they are alike."""
    pool, signals = found.pool, []
    best = max(map(found.chance, found.answers))
    relevance, match = found.findings.scores.relevance, found.findings.proposals.match
    for (earlier, later), chance, _ in found.pairs:
        old, new = earlier.row, later.row
        rows = found.rows([old.n, new.n])
        first, second = map(pool.terms_of, rows)
        others = [one.chance for one in found.pairs if one.pair.later.row.n == new.n and one.pair.earlier != earlier]
        chances = np.array([chance, found.chance(old.n), found.chance(new.n), best, max(others, default=0)])
        own = [
            *(*chances, *log_odds(chances), chances[:3].prod()),
            *(*log_odds(relevance[rows]), *match.coverage[rows], *match.cosine[rows]),
            *np.log1p(pool.trait("words")[rows].astype(float)),
            pool.vectors[rows[0]] @ pool.vectors[rows[1]] if pool.vectors is not None else np.nan,
            *found.outmatched(rows),
            len(first & second) / max(min(len(first), len(second)), 1),
            *(is_reply(old), is_reply(new), found.previous.get(new.n) == old.n),
            old.session is not None and old.session == new.session,
            *(min(pool.trait(name)[rows[1]], 1) for name in ("change", "stop", "correct", "maybe", "asks")),
        ]
        signals.append([*own, *found.question_signals])
    return np.array(signals, np.float32)


def settle(found: Candidates, weights: Weights) -> Candidates:
    """Label the answers that have surely ended."""
    if not found.pairs:
        return presume(found)
    read = log_odds(np.array([one.chance for one in found.pairs]))
    chances = sigmoid(read + weights.network("change")(inputs(found))).tolist()
    bounds = [min(_OLD * found.chance(old.row.n), _NEW * found.chance(new.row.n)) for (old, new), _, _ in found.pairs]
    chances = list(map(min, chances, bounds))
    weighed = [one._replace(chance=chance) for one, chance in zip(found.pairs, chances, strict=True)]
    standings = rivals.with_changes(weighed, found.versions.standings, found.scene.moment)
    changes = {(old.row.n, new.row.n): chance for (old, new), chance, _ in weighed if rivals.may_lead(old, new)}
    versions = Versions(standings, found.versions.since, found.versions.skips)
    return presume(replace(found, versions=versions, changes=changes))
