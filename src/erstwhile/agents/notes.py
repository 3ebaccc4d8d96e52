"""Save a model's note, and find the current records that it may contradict."""

from typing import Any

from erstwhile.language.terms import terms
from erstwhile.memory import Memory
from erstwhile.store import records
from erstwhile.store.protocol import PASSAGE_BITS, View
from erstwhile.types import Record, Source, State
from erstwhile.versions import noticing, standing

_SEARCHED_TERMS, _SEARCHED = 40, 40
_MOST_RIVALS = 3
_IN_FORCE = (State.CURRENT, State.DISPUTED)


def save(
    memory: Memory, text: str, *, source: Source, replaced: list[Record], **options: Any
) -> tuple[Record, list[Record]]:
    """The note's record and its rivals. A note that replaces records is written in their scope.

    Sent again, as when `supersedes` is added after the rivals were seen, a note stays one record.
    """
    engine, text = memory.engine, memory.engine.masked_text("text", text)
    home, ids = replaced[0].scope if replaced else memory.scope, [old.id for old in replaced]
    twins = [one for one in _copies(memory, text) if (one.source, one.scope, one.origin) == (source, home, "mcp")]
    twin = next((one for one in twins if not one.expires_at and all(old.at < one.at for old in replaced)), None)
    if twin and not any(options.values()):
        record = twin
        with engine.store.writing():
            for id in ids:
                memory.links.supersede(id, twin.id)
    else:
        placed: dict[str, Any] = {"source": source, "scope": home, "supersedes": ids, "origin": "mcp"}
        record = memory.remember(text, speaker="assistant", **placed, **options)
    rivals = standing.described(engine, noticing.may_be_ended_by(engine, record.id))
    return record, [one for one in rivals if one.state in _IN_FORCE][:_MOST_RIVALS]


def _copies(memory: Memory, text: str) -> list[Record]:
    """The records in force that have the same words."""
    store, wanted = memory.engine.store, list(dict.fromkeys(terms(text)))[:_SEARCHED_TERMS]
    with store.reading():
        ids = (
            store.search(View(memory.engine.scope(None))).matching(wanted, [1.0] * len(wanted), _SEARCHED).tolist()
            if wanted
            else []
        )
        rows = records.by_numbers(store, [id >> PASSAGE_BITS for id in ids]).values()
    copies = standing.described(memory.engine, [row for row in rows if row.text == text])
    return [one for one in copies if one.state in _IN_FORCE]
