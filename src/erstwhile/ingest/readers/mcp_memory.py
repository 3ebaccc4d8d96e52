"""The knowledge graph file of the reference MCP memory server."""

from collections.abc import Iterator

from erstwhile.ingest.json_items import Json, as_text, json_items
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.reader import File, Found, Problem, Reader


def _statements(record: Json) -> list[str]:
    """What a line says, each in a sentence that names its subject."""
    if record.get("type") == "relation":
        words = [as_text(record.get(part)) for part in ("from", "relationType", "to")]
        return [f"{words[0]} {words[1].replace('_', ' ')} {words[2]}"] if all(words) else []
    name, kind, observations = (
        as_text(record.get("name")),
        as_text(record.get("entityType")),
        record.get("observations"),
    )
    if record.get("type") != "entity" or not name or not isinstance(observations, list):
        return []
    return [f"{name}: {text}" for text in observations if as_text(text).strip()] or [f"{name}: {kind or 'entity'}"]


def _read(file: File) -> Iterator[Found]:
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
            continue
        statements = _statements(item.value)
        if not statements:
            yield Problem(item.origin, "expected an entity with a name and observations, or a relation with both ends")
        for text in statements:
            yield {
                "text": text,
                "source": "agent",
                "kind": "note",
                "scope": "mcp-memory",
                "meta": {name: item.value[name] for name in ("name", "entityType", "from", "to") if name in item.value},
                "origin": item.origin,
                "keys": [key("mcp-memory", wording(text))],  # the server rewrites the file whole, with no ids or times
            }


def _is_line(record: Json) -> bool:
    return (record.get("type") == "entity" and "observations" in record) or (
        record.get("type") == "relation" and "relationType" in record
    )


READER = Reader(
    "MCP memory server", lambda file: any(_is_line(item.value) for item in file.sample), _read, by_program=True
)
