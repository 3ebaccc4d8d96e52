"""Save a model's note, and find the current records that it may contradict."""

from typing import Any

from erstwhile.language.fields import masked_text
from erstwhile.language.terms import terms
from erstwhile.memory import Memory
from erstwhile.recall import pipeline
from erstwhile.recall.query import make_query
from erstwhile.recall.results import Hit
from erstwhile.types import Record, Source

_COMPARED = 2_000
_MOST_RIVALS = 3
_SHARED = 1 / 3


def save(
    memory: Memory, text: str, *, source: Source, replaced: list[Record], **options: Any
) -> tuple[Record, list[Hit]]:
    """The note's record and its rivals. A note that replaces records is written in their scope.

    Sent again, as when `supersedes` is added after the rivals were seen, a note stays one record.
    """
    engine, text = memory.engine, masked_text("text", text)
    # Not `memory.recall`: a write is no question, and does not belong in the query log.
    similar = pipeline.recall(engine, make_query(engine, text[:_COMPARED], history=False)).hits
    home, ids = replaced[0].scope if replaced else memory.scope, [old.id for old in replaced]
    twins = [hit for hit in similar if (hit.text, hit.source, hit.scope, hit.origin) == (text, source, home, "mcp")]
    twin = next((hit for hit in twins if not hit.expires_at and all(old.at < hit.at for old in replaced)), None)
    if twin and not any(options.values()):
        record: Record = twin
        with engine.store.writing():
            for id in ids:
                memory.links.supersede(id, twin.id)
    else:
        placed: dict[str, Any] = {"source": source, "scope": home, "supersedes": ids, "origin": "mcp"}
        record = memory.remember(text, speaker="assistant", **placed, **options)
    rivals = [hit for hit in similar if hit.id not in ids and hit.text != text and _same_subject(text, hit.passage)]
    return record, rivals[:_MOST_RIVALS]


def _same_subject(note: str, passage: str) -> bool:
    """The verdict cannot tell: a new value is by nature a name or number that the store has never seen."""
    own, other = set(terms(note[:_COMPARED])), set(terms(passage))
    return len(own & other) >= max(_SHARED * min(len(own), len(other)), 1)
