"""Settle, for one question, which of the statements that answer it have ended. Nothing but verdicts is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from erstwhile.index import stated
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import covered
from erstwhile.models.reader_input import STATEMENT_WORDS
from erstwhile.store import links
from erstwhile.versions import pairs
from erstwhile.versions.answers import Answer
from erstwhile.versions.pairs import Change, Pair
from erstwhile.versions.standing import Standing, apply
from erstwhile.versions.statements import in_world_order

SURE = 0.7
"""From this chance on the earlier statement is labelled."""
ANSWERS, MAY_ANSWER = 0.3, 0.05
"""How surely the earlier of a pair must answer the question for it to be read, and the later, which may be oblique."""
_COVERED = 0.6
"""The share of an answer that must lie in words which a link has ended."""


@dataclass
class Resolution:
    """Standings for one question. `changes` gives the chance for each pair read, by earlier and later record."""

    standings: dict[int, Standing]
    changes: dict[tuple[int, int], float] = field(default_factory=dict)


def resolve(
    engine: Engine, question: str, answers: Sequence[Answer], standings: dict[int, Standing], moment: int, most: int
) -> Resolution:
    """Compare up to `most` pairs of answers. A sure change counts as a link would."""
    found = Resolution(dict(standings))
    for answer in answers:
        for link in standings.get(answer.statement.row.n, Standing()).in_part:
            if link.ended and covered(answer.span, link.ended) >= _COVERED:
                _apply(found, link, moment)
    if "noticed" in engine.off:
        return found
    chances = {answer.statement.row.n: answer.chance for answer in answers}
    changes = pairs.compare(engine, _likeliest(engine, answers, found.standings, most), question)
    for change in sorted(changes, key=lambda change: (change.pair.later.since, change.pair.later.row.n)):
        earlier, later = change.pair
        chance = change.chance * (min(2 * chances[later.row.n], 1) * min(2 * chances[earlier.row.n], 1)) ** 0.5
        found.changes[earlier.row.n, later.row.n] = chance
        if chance >= SURE and _is_needed(found, change):
            link = stated.link_to(later.row, (links.SUPERSEDES, earlier.row), later.since, links.NOTICED, chance)
            _apply(found, link, moment)
    return found


def _likeliest(engine: Engine, answers: Sequence[Answer], standings: dict[int, Standing], most: int) -> list[Pair]:
    """Each answer that still stands is set against its likeliest successor before any gets a second."""
    chances = {answer.statement.row.n: answer.chance for answer in answers}
    cut = [one.statement.around(one.span, STATEMENT_WORDS) for one in answers if one.chance >= MAY_ANSWER]
    every = [Pair(*in_world_order(*two)) for two in combinations(cut, 2)]
    every.sort(key=lambda pair: -chances[pair.earlier.row.n] * chances[pair.later.row.n])
    ranked, tries = [], dict.fromkeys(chances, 0)
    for pair in every:
        old, new = pair.earlier.row.n, pair.later.row.n
        in_play = standings.get(old, Standing()).is_open and not standings.get(new, Standing()).lapsed
        if in_play and chances[old] >= ANSWERS:
            ranked.append((chances[old] * chances[new] ** 0.5 * 0.7 ** tries[old], pair))
            tries[old] += 1
    chosen = (pair for _, pair in sorted(ranked, key=lambda one: -one[0]) if pairs.may_end(engine, pair))
    return [pair for _, pair in zip(range(most), chosen, strict=False)]


def _is_needed(found: Resolution, change: Change) -> bool:
    """A statement ends once, and a stated order is never turned round."""
    old, new = (statement.row.n for statement in change.pair)
    reached, waiting = set(), [new]
    while waiting:
        reached.add(number := waiting.pop())
        waiting += set(found.standings.get(number, Standing()).replaced_by) - reached
    return old not in reached and found.standings.get(old, Standing()).is_open


def _apply(found: Resolution, link: links.Link, moment: int) -> None:
    for number in link[:2]:
        own = found.standings.get(number, Standing())
        lists = {name: list(getattr(own, name)) for name in ("replaced_by", "replaces", "disputes")}
        found.standings[number] = replace(own, **lists)  # type: ignore[arg-type]
    apply(link, found.standings, moment)
