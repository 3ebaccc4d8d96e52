"""Turn what is said in live messages into intentions and priorities. It runs inside every live write."""

from functools import cache
from importlib import import_module
from itertools import islice
from types import ModuleType

from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT
from erstwhile.store.records import Row
from erstwhile.types import DAY, from_micros, present, to_micros

LIVE_FOR = DAY
"""A record that was older than this when it was written is history, however it came in."""
MOST_PER_MESSAGE = 20
_SPOKEN = ("message", "note")
_PROMISERS = ("operator", "agent")


def notice(engine: Engine, row: Row) -> None:
    """Add what a new record promises or declares. Text from tools, from outside and from customers does neither."""
    written = min(row.recorded_at, present())  # the store's clock may be ahead of the system's
    if written - row.at > LIVE_FOR or row.source not in _PROMISERS or row.kind not in _SPOKEN or row.origin == CHAT:
        return
    settings = engine.settings
    if "promises" not in engine.off:
        promises, said = _rules("commitments").promises, row.at if row.at > row.recorded_at else min(row.at, written)
        found = promises(row.text, now=from_micros(said), zone=settings.zone, order=settings.date_order)
        for sentence, due in islice(found, MOST_PER_MESSAGE):
            _intend(engine, row, sentence, said, to_micros(due))
    if row.source == "operator" and "auto_priorities" not in engine.off:
        for sentence in islice(_rules("priorities").priorities(row.text), MOST_PER_MESSAGE):
            _pin(engine, row, sentence)


@cache
def _rules(name: str) -> ModuleType:
    """The patterns take a while to compile, which a process that only reads should not pay for."""
    return import_module(f"erstwhile.language.{name}")


def _intend(engine: Engine, row: Row, sentence: str, said: int, due: int) -> None:
    from erstwhile.agenda import queue
    from erstwhile.agenda.ids import derived_id
    from erstwhile.store import intentions

    if intentions.promised(engine.store, row.scope, row.session, sentence, due):
        return
    id = derived_id("promise", row.id, sentence)
    promise = intentions.Row(id, row.scope, sentence, row.source, row.session, row.n, said, 1, due)
    if intentions.insert(engine.store, promise):
        queue.refresh(engine, [id])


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
