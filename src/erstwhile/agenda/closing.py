"""Close the promises and reminders that a later live turn keeps or withdraws.

A write only notes the turn as unread. It is read here afterwards, outside any transaction.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from erstwhile.agenda import queue
from erstwhile.agenda.schedule import Schedule
from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language.commitments import only_promises
from erstwhile.language.excerpts import Span, excerpt
from erstwhile.language.statements import SCANNED
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import PASSAGE_WORDS, Input, Turn
from erstwhile.store import intentions as stored
from erstwhile.store import passages, promises, records
from erstwhile.store.records import Row
from erstwhile.types import Source

KEEPS, WITHDRAWS = 0.35, 0.4
"""The reader's chance from which a turn keeps a promise, and from which it withdraws one."""
_UNNAMED = 0.8
"""The same for a turn that has no word of the promised act, such as "Done" or news of the awaited event."""
_CONSIDERED, _RIVALS, _RELATED = 200, 3, 0.3
"""Of so many open promises, a turn is read against the latest and the few likest that share a term or this cosine."""
_MARKED_AT_ONCE = 200


class Closing(NamedTuple):
    """What the words at `span` of a turn do to a promise, and the terms that they share with it."""

    promise: stored.Row
    kind: str
    chance: float
    span: Span
    shared: frozenset[int]


def judge(engine: Engine, promise: Turn, later: Turn) -> tuple[str, float] | None:
    """The kind of change by which `later` closes a promise, if it does, and the reader's chance of that."""
    (output,) = engine.models.personal().read([Input(later, earlier=promise)])
    readings = (
        (stored.COMPLETED, output.chance("keeps"), KEEPS),
        (stored.CANCELLED, output.chance("withdraws"), WITHDRAWS),
    )
    passed = [(kind, chance) for kind, chance, least in readings if chance >= least]
    return max(passed, key=lambda one: one[1], default=None)


def read_turns(engine: Engine, numbers: Sequence[int], wait: float | None = None) -> None:
    """Read unread turns in order. `ModelError` and `StoreError` leave the rest unread."""
    store = engine.store
    for start in range(0, len(numbers), _MARKED_AT_ONCE):
        some = numbers[start : start + _MARKED_AT_ONCE]
        for turn in records.rows_of(store, some):
            if found := _best(list(_closings(engine, turn))):
                with store.writing(wait):
                    if promises.take_unread(store, [turn.n]):  # or another process has read it, or it is forgotten
                        _close(engine, turn, found)
        with store.writing(wait):
            promises.take_unread(store, some)


def _closings(engine: Engine, turn: Row) -> Iterator[Closing]:
    with engine.store.reading():
        previous = promises.turn_before(engine.store, turn.n, SCANNED)
        rivals = _rivals(engine, turn, previous)
    for promise in rivals:
        wanted, said = frozenset(terms(promise.text)), Turn(_speaker(promise.source), promise.text)
        for span in _windows(turn.text, wanted):
            words = turn.text[slice(*span)]
            if promise.text in words:  # it is made again
                continue
            verdict = judge(engine, said, Turn(_speaker(turn.source), words, previous.text if previous else ""))
            if verdict is None:
                continue
            (kind, chance), shared = verdict, wanted.intersection(terms(words))
            is_sure = chance >= _UNNAMED or shared - set(terms(promise.event or ""))
            if is_sure and _may(turn, promise, kind) and not (kind == stored.COMPLETED and only_promises(words)):
                yield Closing(promise, kind, chance, span, shared)


def _rivals(engine: Engine, turn: Row, previous: Row | None) -> list[stored.Row]:
    """The open promises that a turn is read against."""
    earlier = [
        one
        for one in promises.still_open(engine.store, turn.scope, turn.at, _CONSIDERED)
        if (one.record or 0) < turn.n and one.at <= turn.at and not _only_agrees(turn, previous, one)
    ]
    encoded = passages.first_encoded(engine.store, [turn.n, *(one.record or 0 for one in earlier)])
    own, likeness = set(terms(turn.text[:SCANNED])), {}
    for one in earlier[1:]:
        wanted, theirs = set(terms(one.text)), encoded.get(one.record or 0)
        cosine = cards.cosine(theirs, encoded[turn.n]) if theirs and turn.n in encoded else 0
        if own & wanted or cosine >= _RELATED:
            likeness[one] = len(own & wanted) / max(len(wanted), 1) + cosine
    return [*earlier[:1], *sorted(likeness, key=likeness.__getitem__, reverse=True)[:_RIVALS]]


def _only_agrees(turn: Row, previous: Row | None, promise: stored.Row) -> bool:
    """A reply such as "Done, I've set a reminder" answers the request, and is not the reminder."""
    return bool(promise.requested and turn.source == Source.AGENT and previous and previous.n == promise.record)


def _windows(text: str, wanted: frozenset[int]) -> list[Span]:
    """The words likest to the promise and, in a long turn, the opening too, where outcomes are told."""
    best, opening = (excerpt(text[:SCANNED], some, PASSAGE_WORDS) for some in (wanted, frozenset[int]()))
    return [best] if 2 * best[0] <= opening[1] else [best, opening]


def _speaker(source: str) -> str:
    return "assistant" if source == Source.AGENT else "user"


def _may(turn: Row, promise: stored.Row, kind: str) -> bool:
    """An agent can report that anything was done, but cannot call off the operator's. Only that ends a repeat."""
    if kind == stored.COMPLETED:
        return promise.rule is None
    return Source(turn.source).authority >= Source(promise.source).authority


def _best(found: list[Closing]) -> list[Closing]:
    """The best fit, and each other that has its wording or rests on words of the turn that no better one does."""
    chosen: dict[str, Closing] = {}
    for one in sorted(found, key=lambda one: (len(one.shared), one.chance), reverse=True):
        used = {term for other in chosen.values() for term in other.shared}
        repeated = any(other.promise.text == one.promise.text for other in chosen.values())
        if not chosen or repeated or one.shared - used:
            chosen.setdefault(one.promise.id, one)
    return list(chosen.values())


def _close(engine: Engine, turn: Row, found: list[Closing]) -> None:
    store, closings = engine.store, {one.promise.id: one for one in found}
    queue.settle(engine)
    for schedule in queue.load(engine, closings):
        if not schedule.ending and not _reopened_since(schedule, turn):
            one, at = closings[schedule.row.id], schedule.next_stamp(turn.at)
            stored.append(store, [stored.Change(one.promise.id, one.kind, at, turn.at)])
            promises.cite(store, one.promise.id, at, turn.n, one.span)
    queue.refresh(engine, [*closings, *stored.dependants(store, list(closings))])


def _reopened_since(schedule: Schedule, turn: Row) -> bool:
    return any(change.at > max(turn.at, turn.recorded_at) for change in schedule.of(stored.REOPENED))
