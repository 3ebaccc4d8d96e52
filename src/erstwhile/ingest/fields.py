"""Map the fields of a message, under the names that people and programs give them, to a row."""

import re
from collections.abc import Iterable
from functools import lru_cache

from erstwhile.errors import InputError
from erstwhile.ingest.json_items import Json
from erstwhile.ingest.reader import Row
from erstwhile.ingest.repeats import Repeats
from erstwhile.ingest.turns import text_of
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.instants import parse_duration
from erstwhile.types import Kind, Source

FORMERLY = "formerly"
"""The field in which a row carries the `scope`, `session`, `speaker`, `ref` or `text` that format 1 gave it, where
those differ, and the `opening` texts that its session was named after."""
EXPIRES = "expires"
"""The field in which a row carries the time, or the last day, of its life."""

# Where a message has several names for one field, the first wins and the others go to `meta`.
_NAMES = {
    "text": "text content message body messagetext msg utterance note",
    "at": "at timestamp datetime createdat createtime created sentat sent ts date when time",
    "speaker": "speaker name author sender from username user who",
    "session": "session sessionid conversationid conversation threadid thread chatid chat channel",
    "ref": "ref id messageid uuid",
    "meta": "meta metadata",
    "caused_by": "causedby",
    **{name: name for name in ("role", "source", "kind", "scope", "supersedes", "ttl")},
}
_ROLE_SOURCES = {
    **dict.fromkeys(("user", "human", "operator"), "operator"),
    **dict.fromkeys(("assistant", "agent", "ai", "bot", "model", "gpt"), "agent"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CHOICES = {"source": tuple(Source), "kind": tuple(Kind)}
_CLOCK = re.compile(r"\d{1,2}[:.]\d\d")


def _plain(name: str) -> str:
    """A name without its case, spacing, punctuation or remark: "Created At (UTC)" is "createdat"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", name[:100].lower())


@lru_cache(maxsize=256)
def field_names(names: tuple[str, ...]) -> dict[str, str]:
    """For each field, which of the names holds it. `clock` is a time of day that stands beside a date."""
    plain = {_plain(name): name for name in reversed(names)}
    found = {
        field: plain[known]
        for field, aliases in _NAMES.items()
        if (known := next((alias for alias in aliases.split() if alias in plain), None))
    }
    if "time" in plain and found["at"] == plain.get("date"):
        found["clock"] = plain["time"]
    return found


def are_message_fields(names: Iterable[str]) -> bool:
    """Whether these are the fields of a message. Logs have a `message` too, but no speaker."""
    found = field_names(tuple(names))
    if "text" not in found:
        return False
    has_speaker = "role" in found or _plain(found.get("speaker", "name")) != "name"
    return has_speaker or _plain(found["text"]) in ("text", "note")


def _label(value: object) -> object:
    """Ids and names are text, though files often hold them as numbers."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("role") or value.get("id")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return value.strip() or None if isinstance(value, str) else value


def _word(value: object) -> object:
    return value.strip().lower() or None if isinstance(value, str) else value


def _is_ours(field: str, value: object) -> bool:
    """Other programs have a `source`, a `kind` and a `ttl` too, and mean something else by them."""
    if field == "ttl":
        try:
            parse_duration(value, field=field)
        except InputError:
            return False
    return field not in _CHOICES or _word(value) in _CHOICES[field]


class Messages:
    """Makes the rows of one file of messages."""

    def __init__(self) -> None:
        self._repeats = Repeats()

    def row(
        self, origin: str, message: Json, *, session: str | None = None, at: object = None, named: bool = True
    ) -> Row | None:
        """The row for a message, or None for a prompt or tool output. The writer judges the values.

        `session` and `at` are those of the conversation, for a message that has none of its own. Unless the
        file `named` the session, it is only a guess, and `at` tells two conversations apart.
        """
        names = {field: name for field, name in field_names(tuple(message)).items() if _is_ours(field, message[name])}
        given = {field: message[name] for field, name in names.items() if message[name] not in (None, "")}
        role, text = _word(given.get("role")), given.get("text", "")
        if role in ("system", "developer", "tool", "function") and "source" not in given:
            return None
        if role or isinstance(text, str):
            said = strip_injected(text_of(text))
            if not said and (text or role == "assistant" or message.get("tool_calls") or message.get("function_call")):
                return None
            text = said
        elif isinstance(text, int | float) and names["text"] != "text":
            text = str(text)
        speaker = _label(given.get("speaker")) or role
        row: Row = {
            "text": text,
            "at": _moment(given) or at,
            "speaker": speaker,
            "session": _label(given.get("session")) or session,
            "source": _word(given.get("source")) or _ROLE_SOURCES.get(str(role or speaker).lower(), "agent"),
            "scope": scope if isinstance(scope := given.get("scope"), str) else _label(scope),
            "ref": _label(given.get("ref")),
            "meta": _meta(message, names, given.get("meta")),
            "origin": origin,
            **{name: given[name] for name in ("supersedes", "caused_by", "ttl") if name in given},
        }
        row["kind"] = _word(given.get("kind")) or ("message" if speaker or row["session"] else "note")
        self._repeats.mark(row, "message", dated="at" in given, began=None if named else at)
        return row


def _moment(given: Json) -> object:
    at, clock = given.get("at"), given.get("clock")
    if isinstance(at, str) and isinstance(clock, str) and _CLOCK.match(clock.strip()):
        return f"{at.strip()} {clock.strip()}"
    return at.strip() if isinstance(at, str) else at


def _meta(message: Json, names: dict[str, str], meta: object) -> object:
    """The row's own `meta`, with every field that has no other place."""
    meta = meta if isinstance(meta, dict | None) else {names["meta"]: meta}
    if len(names) == len(message):
        return meta
    placed = {*names.values(), "tool_calls", "function_call", "reasoning", "reasoning_content", "thinking"}
    others = {name: value for name, value in message.items() if name not in placed and value not in (None, "")}
    return others | (meta or {}) or None
