"""Have the reader judge the queued pairs, likeliest first, and link those in which the later ends the earlier."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from erstwhile.errors import ModelError
from erstwhile.index import cards, stated
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import covered, excerpt
from erstwhile.language.terms import terms, words
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import PASSAGE_WORDS
from erstwhile.store import corrections, ledger, links, passages, records
from erstwhile.store.ledger import Suspect
from erstwhile.store.links import Link
from erstwhile.store.passages import Card
from erstwhile.store.records import Row
from erstwhile.types import Progress
from erstwhile.versions import pairs
from erstwhile.versions.pairs import Change, Pair
from erstwhile.versions.partners import BRIEF, Finder
from erstwhile.versions.statements import Statement, in_world_order, speaker_of, surroundings

LINKED, LINKED_IF_BRIEF = 0.98, 0.75
"""The chance from which a link is stored. Two brief statements leave less doubt about their subject."""
_WHOLE = 0.75
"""The share of some words that must have ended for all of them to count as ended."""
_CLAUSE = re.compile(r"\S.*?(?:[.!?;](?=\s)|,? (?:and|but) |$)", re.MULTILINE)
_LEAST_CLAUSE = 3
"""In words."""
_AT_ONCE = 128


@dataclass
class Judged:
    """What one round did. `linked` counts new links by kind."""

    probed: int = 0
    linked: Counter[str] = field(default_factory=Counter)


def judge(engine: Engine, budget: int, progress: Progress | None) -> Judged:
    """Settle up to `budget` waiting pairs. A link that an earlier reader guessed, and this one does not, is removed."""
    judged, store = Judged(), engine.store
    suspects = ledger.likeliest(store, budget)
    with store.reading():
        times = {card.id: cards.since(card) for card in passages.by_ids(store, [one.later_passage for one in suspects])}
    # In order of effect, so that a record is linked to its next version and not to all that followed.
    suspects.sort(key=lambda one: (times.get(one.later_passage, 0), one.later))
    for start in range(0, len(suspects), _AT_ONCE):
        batch = suspects[start : start + _AT_ONCE]
        found = pairs.compare(engine, [pair for pair in _pairs(engine, batch) if pairs.may_end(engine, pair)])
        with store.writing():
            noticed = [_link(change) for change in found if _is_sure(change)]
            links.drop_guesses(store, [one[:2] for one in batch], keeping=noticed)
            judged.linked += save(engine, noticed)
            ledger.dequeue(store, batch)
        pairs.flush(engine)
        judged.probed += len(batch)
        if progress:
            progress(judged.probed, len(suspects))
    return judged


def may_be_ended_by(engine: Engine, id: str) -> list[Row]:
    """The records that a new one may make untrue, likeliest first, among all that its scope sees. Nothing is linked."""
    with engine.store.reading():
        rows = records.by_ids(engine.store, [id]).values()
        suspects = [one for row in rows for one in Finder(engine, row.scope, own=False).rivals(row)]
    with suppress(ModelError):
        found = pairs.compare(engine, [pair for pair in _pairs(engine, suspects) if not pairs.repeats(pair)])
        found = sorted((one for one in found if one.chance >= pairs.POSSIBLE), key=lambda one: -one.chance)
        return list({old.row.n: old.row for (old, new), _, _ in found if new.row.id == id}.values())
    return []


def _pairs(engine: Engine, suspects: Sequence[Suspect]) -> list[Pair]:
    """Those of the pairs that still exist and that the reader can read."""
    store = engine.store
    with store.reading():
        rows = records.by_numbers(store, [end for suspect in suspects for end in suspect[:2]])
        held = {card.id: card for card in passages.by_ids(store, [id for one in suspects for id in one[2:4]])}
        before = surroundings(store, list(rows), None)
        found = []
        for suspect in suspects:
            if suspect.later_passage in held and suspect.earlier_passage in held:
                one, other = held[suspect.later_passage], held[suspect.earlier_passage]
                two = (
                    _statement(rows[a.record], a, b, before.get(a.record, "")) for a, b in ((one, other), (other, one))
                )
                found.append(Pair(*in_world_order(*two)))
    return [pair for pair in found if all(is_english(statement.turn.text) for statement in pair)]


def _statement(row: Row, card: Card, partner: Card, before: str) -> Statement:
    start, _ = cards.span(card)
    first, last = excerpt(cards.passage(card, row.text), cards.terms_of(partner), PASSAGE_WORDS)
    return Statement(row, (start + first, start + last), cards.since(card), speaker_of(row), before)


def _is_sure(change: Change) -> bool:
    """Statements that name different identifiers, and none in common, are about different things."""
    old, new = ({w.plain for w in words(s.turn.text) if w.is_code and w.plain[0].isalpha()} for s in change.pair)
    if old and new and old.isdisjoint(new):
        return False
    brief = all(len(statement.turn.text.split()) <= BRIEF for statement in change.pair)
    return change.chance >= (LINKED_IF_BRIEF if brief else LINKED)


def _link(change: Change) -> Link:
    earlier, later = change.pair
    link = stated.link_to(
        later.row, (links.SUPERSEDES, earlier.row), later.since, links.NOTICED, round(change.chance, 3)
    )
    clauses = [found.span() for found in _CLAUSE.finditer(earlier.row.text) if len(found[0].split()) >= _LEAST_CLAUSE]
    if len(clauses) < 2:
        return link
    # The reader's span often runs on into the next clause, which may still be true.
    news, marked = set(terms(later.turn.text)), [one for one in clauses if covered(one, change.span)] or [change.span]
    start, stop = max(
        marked, key=lambda one: len(news & {*terms(earlier.row.text[slice(*one)])}) + covered(one, change.span)
    )
    return link._replace(ended_start=start, ended_stop=stop)


def save(engine: Engine, noticed: Iterable[Link]) -> Counter[str]:
    """Inside a write, add those noticed links that are new, needed and make no cycle. Count them by kind."""
    store = engine.store
    added: Counter[str] = Counter()
    for link in noticed:
        if len(records.ids_of(store, link[:2])) < 2 or links.get(store, *link[:3]):
            continue
        if corrections.wrong(store, link[:2]):
            continue
        if link.kind != links.CAUSED_BY and _already_ended(engine, link):
            continue
        walk = links.SUPERSEDES if link.kind == links.DISPUTES else link.kind
        if not stated.makes_cycle(engine, link.later, link.earlier, walk):
            links.add(store, [link])
            added[link.kind] += 1
    return added


def _already_ended(engine: Engine, link: Link) -> bool:
    return any(
        other.kind == links.SUPERSEDES and other.earlier == link.earlier and other.effective <= link.effective
        for other in links.touching(engine.store, [link.earlier])
        if other.ended is None or (link.ended and covered(link.ended, other.ended) >= _WHOLE)
    )
