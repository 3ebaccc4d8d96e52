"""Settle, for one question, which of the statements that answer it have ended. Nothing but verdicts is stored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, islice

from erstwhile.index import stated
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import covered
from erstwhile.models.reader_input import STATEMENT_WORDS, Input
from erstwhile.store import links
from erstwhile.types import Source
from erstwhile.versions import pairs
from erstwhile.versions.answers import Answer
from erstwhile.versions.pairs import Change, Pair
from erstwhile.versions.standing import Standing, apply
from erstwhile.versions.statements import Statement, in_world_order

SURE = 0.62
"""From this chance on the earlier statement is labelled."""
ANSWERS, MAY_ANSWER = 0.3, 0.06
"""How surely the earlier of a pair must answer the question for it to be read, and the later, which may be oblique."""
_COVERED = 0.6
"""The share of an answer that must lie in words which a link has ended."""
_AGAIN = 0.7
"""What a pair is worth for each likelier one with the same earlier statement."""
_SHORTEST_PAIR = 30
"""In tokens."""
Standings = dict[int, Standing]


def with_ended_answers(answers: Iterable[Answer], standings: Standings, moment: int) -> Standings:
    """The standings where a link that ends some words of a record counts for it, if those words are its answer."""
    found = dict(standings)
    for answer in answers:
        for link in standings.get(answer.statement.row.n, Standing()).in_part:
            if link.ended and covered(answer.span, link.ended) >= _COVERED:
                _apply(found, link, moment)
    return found


def compare(
    engine: Engine, question: str, answers: Sequence[Answer], standings: Standings, tokens: int
) -> list[Change]:
    """Read about `tokens` of pairs. Each open answer meets its likeliest successor before any gets a second."""
    chances = {answer.statement.row.n: answer.chance for answer in answers}
    cut = [one.statement.around(one.span, STATEMENT_WORDS) for one in answers if one.chance >= MAY_ANSWER]
    every = [Pair(*in_world_order(*two)) for two in combinations(cut, 2)]
    every.sort(key=lambda pair: -chances[pair.earlier.row.n] * chances[pair.later.row.n])
    ranked, tries = [], dict.fromkeys(chances, 0)
    for pair in every:
        old, new = pair.earlier.row.n, pair.later.row.n
        news = standings.get(new, Standing())
        in_play = standings.get(old, Standing()).is_open and not (news.lapsed or news.corrected)
        linked = any(link.later == new for link in standings.get(old, Standing()).in_part)  # to other words, then
        if in_play and not linked and chances[old] >= ANSWERS:
            ranked.append((chances[old] * chances[new] ** 0.5 * _AGAIN ** tries[old], pair))
            tries[old] += 1
    allowed = (pair for _, pair in sorted(ranked, key=lambda one: -one[0]) if pairs.may_end(engine, pair))
    queue = list(islice(allowed, tokens // _SHORTEST_PAIR))
    count = pairs.reader_for(engine).fitting((Input(new.turn, question, old.turn) for old, new in queue), tokens)
    return pairs.compare(engine, queue[:count], question)


def with_changes(changes: Iterable[Change], standings: Standings, moment: int) -> Standings:
    """The standings where each sure change counts as a link would, except a weaker claim that `may_lead`."""
    found = dict(standings)
    for (earlier, later), chance, _ in sorted(changes, key=lambda one: (one.pair.later.since, one.pair.later.row.n)):
        if chance >= SURE and _is_needed(found, earlier.row.n, later.row.n):
            link = stated.link_to(later.row, (links.SUPERSEDES, earlier.row), later.since, links.NOTICED, chance)
            if link.kind == links.SUPERSEDES or not may_lead(earlier, later):
                _apply(found, link, moment)
    return found


def may_lead(earlier: Statement, later: Statement) -> bool:
    """An agent's report that it changed a setting is often the news. An outsider's contrary claim is not."""
    return Source(later.row.source).authority >= min(Source(earlier.row.source).authority, Source.AGENT.authority)


def _is_needed(found: Standings, old: int, new: int) -> bool:
    """A statement ends once, and a stated order is never turned round."""
    reached, waiting = set(), [new]
    while waiting:
        reached.add(number := waiting.pop())
        waiting += set(found.get(number, Standing()).replaced_by) - reached
    return old not in reached and found.get(old, Standing()).is_open


def _apply(found: Standings, link: links.Link, moment: int) -> None:
    """Standings are shared with earlier stages, so the two that change are copied."""
    for number in link[:2]:
        own = found.get(number, Standing())
        found[number] = replace(own, replaced_by=[*own.replaced_by], replaces=[*own.replaces], disputes=[*own.disputes])
    apply(link, found, moment)
