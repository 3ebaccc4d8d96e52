"""Correct a record: a new one takes its time, its labels, and its place among turns and among versions."""

from collections.abc import Iterator

from erstwhile.index import cards, ids, sameness, writer
from erstwhile.index.drafts import Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.knowledge.facts import restated
from erstwhile.store import beliefs, corrections, endings, facts, links, passages, profile, records
from erstwhile.store.facts import Claim
from erstwhile.store.links import Link
from erstwhile.store.protocol import PASSAGE_BITS, Store
from erstwhile.store.records import Row


def update(engine: Engine, named: Row, text: object) -> Row:
    """The correction of a record, or of its last correction. Giving the text that stands changes nothing."""
    store = engine.store
    engine.require_own(named.scope, named.id)
    masked = make_draft(engine, {"text": text, "kind": named.kind, "scope": named.scope}, "").row.text
    with store.reading():
        claim = next(iter(facts.by_numbers(store, [named.n])), None)
        old = corrections.latest(store, named)
    if claim:
        claim, masked = restated(engine, claim, str(text))
    batch = _prepared(engine, old, masked)
    with store.writing():
        if (latest := corrections.latest(store, engine.require(named.id))) != old:  # another writer has been here
            old, batch = latest, _prepared(engine, latest, masked)
        if old.text == masked and not corrections.wrong(store, [old.n]):
            return old
        writer.commit(engine, batch, live=False, revive=True)
        new = engine.require(batch.entries[0].id)
        _take_over(store, old, new, claim)
    return new


def _prepared(engine: Engine, old: Row, text: str) -> writer.Batch:
    row = old._replace(n=0, text=text, recorded_at=max(engine.now(), old.recorded_at + 1))
    entry = writer.Entry(Draft(row._replace(id=ids.record_id(row.scope, row.session, text, row.ref, row.at))))
    sameness.classify(engine, [entry], revive=True)
    if entry.outcome != sameness.NEW:  # the text has gone back to an earlier one, whose record stays as it is
        entry = writer.Entry(Draft(row._replace(id=ids.repeated_id(row))))
    return writer.prepare(engine, [entry], wait=True, revive=True)


def _take_over(store: Store, old: Row, new: Row, claim: Claim | None) -> None:
    """Give a correction all that was true of the wrong record's place. The wrong one ends where it began."""
    firsts = passages.by_ids(store, [old.n << PASSAGE_BITS, new.n << PASSAGE_BITS])
    since = {old.n: old.at, new.n: new.at} | {card.record: cards.since(card) for card in firsts}
    now, moved = store.clock.later(), list(_moved(store, old, new, since))
    for link, _ in moved:  # undone and not deleted, so that no merge or repeated write brings it back
        links.replace(store, link._replace(review=links.UNDONE, reviewed_at=now))
    ended = claim.valid_from if claim else min(old.at, *since.values())
    correcting = Link(new.n, old.n, links.SUPERSEDES, links.STATED, old.at, ended)
    links.add(store, [correcting, *(link for _, link in moved if link)])
    if not corrections.wrong(store, [old.n]):
        endings.hand_on(store, old.n, new.n)
    corrections.add(store, old, new)
    profile.hand_on(store, old, new)
    if claim:
        facts.add(store, claim._replace(n=new.n))
        endings.add(store, [(old.n, old.at, ended)])
    support = beliefs.evidence(store, [old.n]).get(old.n, ())
    beliefs.add(store, new.n, new.scope, beliefs.subjects(store, [old.n]).get(old.n), support)
    if records.retired(store, None, [old.n]):
        records.set_retired(store, new.n, True, now)


def _moved(store: Store, old: Row, new: Row, since: dict[int, int]) -> Iterator[tuple[Link, Link | None]]:
    """Each link of the wrong record, with the correction's. What rests on words that are gone is not handed on."""
    touching = links.touching(store, [old.n])
    former = corrections.wrong(store, [link.earlier for link in touching if link.later == old.n])
    for link in touching:
        if link.later == old.n and link.earlier not in former:
            effective = since[new.n] if link.effective == since[old.n] else link.effective
            yield link, None if link.is_guess else link._replace(later=new.n, effective=effective)
        elif link.later != old.n and link.ended:
            start = new.text.find(words := old.text[slice(*link.ended)])
            kept = link._replace(earlier=new.n, ended_start=start, ended_stop=start + len(words))
            yield link, kept if start >= 0 else None
        elif link.later != old.n:
            yield link, link._replace(earlier=new.n)
