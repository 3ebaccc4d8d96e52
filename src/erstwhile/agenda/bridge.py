"""Where the agenda meets every live write and every recall. It loads the rest only when there is something to do."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import islice
from types import ModuleType

from erstwhile.errors import ModelError, StoreError
from erstwhile.index.engine import Engine, log
from erstwhile.index.ids import CHAT
from erstwhile.recall.query import Query
from erstwhile.recall.results import Recall
from erstwhile.store import agenda_texts, intentions, promises
from erstwhile.store.records import Row
from erstwhile.types import DAY, from_micros, present, to_micros

LIVE_FOR = DAY
"""A record that was older than this when it was written is history, however it came in."""
MOST_PER_MESSAGE = 20
READ_PER_WRITE = 16
"""Unread turns that any write reads against the open promises."""
_RECENT = 50
_SPOKEN = ("message", "note")
_PROMISERS = ("operator", "agent")
_CLOSERS = (*_PROMISERS, "verified")


def notice(engine: Engine, row: Row) -> None:
    """Add what a new record promises, asks for or declares. Text from tools, outside and customers does none of it."""
    written = min(row.recorded_at, present())  # the store's clock may be ahead of the system's
    if written - row.at > LIVE_FOR or row.source not in _CLOSERS or row.kind not in _SPOKEN or row.origin == CHAT:
        return
    if "promises" not in engine.off and "reader" not in engine.off:
        promises.note_unread(engine.store, row)
    if row.source in _PROMISERS and "promises" not in engine.off:
        said = row.at if row.at > row.recorded_at else min(row.at, written)
        for intention in islice(_intentions(engine, row, said), MOST_PER_MESSAGE):
            _intend(engine, row, intention)
    if row.source == "operator" and "auto_priorities" not in engine.off:
        for sentence in islice(_rules("priorities").priorities(row.text), MOST_PER_MESSAGE):
            _pin(engine, row, sentence)


def close_promises(engine: Engine, most: int | None = READ_PER_WRITE, *, wait: float | None = None) -> bool:
    """Outside any write: close what the last `most` unread turns keep or withdraw, and say whether any were read.

    Turns that cannot be read now stay unread, so that a write which is already durable never fails here.
    """
    if {"promises", "reader"} & engine.off or not (numbers := promises.unread(engine.store, engine.bound, most)):
        return False
    from erstwhile.agenda import closing

    try:
        closing.read_turns(engine, numbers, wait)
    except (ModelError, StoreError) as error:
        log.info("promises are not closed yet: %s", error)
        return False
    return True


def answer(engine: Engine, query: Query, result: Recall) -> Recall:
    """A recall's result with the items of the agenda that it asks about."""
    with engine.store.reading():
        if "agenda" in engine.off or not (
            entries := agenda_texts.entries(engine.store, query.view.scope, query.view.now)
        ):
            return result
        from erstwhile.agenda.asking import with_agenda

        return with_agenda(engine, query, result, entries)


@cache
def _rules(name: str) -> ModuleType:
    """The patterns take a while to compile, which a process that only reads should not pay for."""
    return import_module(f"erstwhile.language.{name}")


def _intentions(engine: Engine, row: Row, said: int) -> Iterator[intentions.Row]:
    """What a record's sentences intend, without ids. Where one can be read in several ways, the first comes first."""
    blank = intentions.Row("", row.scope, "", row.source, row.session, row.n, said, 1)
    zone, rules = engine.settings.zone, _rules("commitments")
    clock = {"now": from_micros(said), "zone": zone, "order": engine.settings.date_order}
    for asked in _rules("reminders").reminders(row.text, **clock) if row.source == "operator" else ():
        timed = blank._replace(due=asked.due and to_micros(asked.due), rule=asked.repeat, event=asked.event)
        yield timed._replace(text=asked.sentence, zone=asked.repeat and getattr(zone, "key", None), requested=1)
    for sentence, due in rules.promises(row.text, **clock):
        yield blank._replace(text=sentence, due=to_micros(due))
    for sentence, event in rules.event_promises(row.text, narrates=row.source == "agent"):
        yield blank._replace(text=sentence, event=event)


def _intend(engine: Engine, row: Row, intention: intentions.Row) -> None:
    from erstwhile.agenda import queue
    from erstwhile.agenda.ids import derived_id

    if promises.has_twin(engine.store, intention) or (row.source == "agent" and _agrees(engine, row, intention)):
        return
    id = derived_id("promise", row.id, intention.text)
    if intentions.insert(engine.store, intention._replace(id=id)):
        queue.refresh(engine, [id])


def _agrees(engine: Engine, row: Row, promise: intentions.Row) -> bool:
    """Whether an agent's promise only takes on a reminder that the operator has asked for."""
    recent = promises.still_open(engine.store, row.scope, row.at, _RECENT)
    asked = [one for one in recent if one.requested and one.session == row.session]
    if not asked:
        return False
    request = promises.turn_before(engine.store, row.n, 1, "operator")
    reminds = _rules("reminders").offers_reminding(promise.text)
    for one in asked:
        replies = request is not None and request.n == one.record
        if replies and (reminds or (one.due, one.event) == (promise.due, promise.event)):
            return True
        # "At 9", said of tomorrow, is read as today if that is still to come.
        if reminds and one.event == promise.event and ((one.due or 0) - (promise.due or 0)) % DAY == 0:
            return True
    return False


def _pin(engine: Engine, row: Row, sentence: str) -> None:
    from erstwhile.agenda.ids import derived_id
    from erstwhile.store import priorities

    # "The export is broken. Fix this first." makes sense only whole, so a short message is pinned whole.
    text = row.text.strip() if len(row.text) <= 400 else _with_lead_in(row.text, sentence)
    if not priorities.open_twin(engine.store, row.scope, text, row.source):
        id = derived_id("priority", row.id, text)
        priorities.insert(
            engine.store, priorities.Row(id, row.scope, text, row.source, row.session, None, row.at), row.n
        )


def _with_lead_in(text: str, sentence: str) -> str:
    """A sentence, after the one before it if it is too short to say what it is about."""
    start = text.find(sentence)
    before = text[max(0, start - 200) : start].rstrip() if len(sentence) < 40 else ""
    cut = max(before.rfind(mark, 0, -1) for mark in (". ", "! ", "? ", "\n"))
    return f"{before[cut + 1 :]} {sentence}".strip()
