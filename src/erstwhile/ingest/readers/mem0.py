"""Dumps of mem0: what `get_all` returns, saved as JSON."""

import re
from collections.abc import Iterator

from erstwhile.ingest.fields import EXPIRES, FORMERLY
from erstwhile.ingest.json_items import Item, Json, as_object, as_text, json_items
from erstwhile.ingest.reader import File, Found, Note, Problem, Reader, Row

SCOPE = "mem0"
_DEFAULT_PAGE = 20
_ESCAPED = re.compile(r"[%/]|\A\s|\s\Z|\A\.(?=\.?\Z)|(?<=\Aagent):|(?<=\Arun):")
_KEPT = ("user_id", "agent_id", "actor_id", "role", "attributed_to", "categories", "expiration_date", "updated_at")


def _owner(memory: Json) -> str:
    """One level of a scope that no other owner has: a user's id, else `agent:` or `run:` and theirs."""
    for prefix, field in (("", "user_id"), ("agent:", "agent_id"), ("run:", "run_id")):
        if (name := memory.get(field)) not in (None, ""):
            return prefix + _ESCAPED.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), str(name))
    return ""


def _row(item: Item) -> Row:
    memory, owner = item.value, _owner(item.value)
    former = re.sub(r"[^\w.@-]+", "-", as_text(memory.get("user_id") or memory.get("agent_id"))).strip(".-")[:80]
    return {
        "text": memory.get("memory"),
        "at": memory.get("created_at") or memory.get("updated_at"),
        "speaker": memory.get("actor_id"),
        "session": memory.get("run_id"),
        "source": "inferred",  # a model extracted it from a conversation that the dump does not hold
        "kind": "note",
        "scope": f"{SCOPE}/{owner}" if owner else SCOPE,
        "ref": memory.get("id"),
        "meta": as_object(memory.get("metadata")) | {name: memory[name] for name in _KEPT if memory.get(name)},
        "origin": item.origin,
        EXPIRES: memory.get("expiration_date"),
        FORMERLY: {"scope": f"{SCOPE}/{former}" if former else SCOPE},
    }


def _read(file: File) -> Iterator[Found]:
    count, has_more = 0, False
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
        else:
            count, has_more = count + 1, bool(item.parent.get("next"))
            yield _row(item)
    if has_more:
        yield Note(file.name, "this is one page of a longer dump; save and import the other pages too")
    elif count == _DEFAULT_PAGE:
        yield Note(file.name, "exactly 20 memories, which is mem0's default top_k: the dump may have been cut short")


def _is_memory(item: Item) -> bool:
    return (
        isinstance(item.value.get("memory"), str)
        and "text" not in item.value
        and ("id" in item.value or "hash" in item.value or "results" in item.parent)
    )


READER = Reader("mem0", lambda file: any(map(_is_memory, file.sample)), _read)
