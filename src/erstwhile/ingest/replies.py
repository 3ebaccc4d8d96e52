"""Recognise one reply in two shapes: joined into one text, as a hook gets it, and in parts, as a transcript has it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.ingest.keys import as_hooked, key
from erstwhile.ingest.reader import File, Found, Row
from erstwhile.ingest.turns import MID_TURN
from erstwhile.store import hooks, records, tombstones
from erstwhile.store.protocol import Store

_MOST_HELD = 2_000
_SENTENCE_ENDS = tuple(".!?:…。！？")


def _says(row: Row, source: str) -> bool:
    """Whether a row is a prompt, or a part of a reply, as a hook sees them."""
    return row.get("source") == source and MID_TURN not in (row.get("meta") or ())


def _unspaced(text: str) -> str:
    return "".join(as_hooked(text).split())


def joined_keys(session: str, parts: Sequence[str]) -> list[str]:
    """For each part, the key of the reply that runs from it to the last, whatever spacing joins them."""
    digest, keys = hashlib.blake2b(), []
    for part in reversed(parts):  # backwards, so that each part is read once
        digest.update(_unspaced(part)[::-1].encode("utf-8", "replace"))
        keys.append(key("joined", session, digest.hexdigest()))
    return keys[::-1]


def rejoined(engine: Engine, file: File, found: Iterable[Found]) -> Iterator[Found]:
    """A transcript's rows, in which the parts of a reply that a hook captured whole have that record's key."""
    store = engine.store
    is_hooked = cache(lambda session: hooks.latest(store, session, "turn") is not None)
    turn: list[Row] = []
    try:
        for row in found:
            if not isinstance(row, dict):
                yield row
                continue
            if _says(row, "operator") or len(turn) >= _MOST_HELD:
                yield from _released(store, turn)
            if turn or (_says(row, "agent") and row.get("session") and is_hooked(row["session"])):
                turn.append(row)
            else:
                yield row
    except Exception:  # a file that breaks off still gives what came before
        yield from _released(store, turn)
        raise
    if turn and file.growing and _awaits_rest(engine, turn):
        file.waiting, file.reached = True, None
    else:
        yield from _released(store, turn)


def _awaits_rest(engine: Engine, turn: list[Row]) -> bool:
    """Whether a transcript ends in the middle of a reply that a hook has stored whole."""
    last = next(row for row in reversed(turn) if _says(row, "agent"))
    with suppress(InputError):  # the writer reports it
        since = records.selection(since=engine.instant("at", last["at"]), session=turn[0]["session"], source="agent")
        part = _unspaced(last["text"])
        replies = [_unspaced(row.text) for row in records.page(engine.store, since, hooks.MOST_PARTS) if not row.ref]
        return any(part in reply for reply in replies) and not any(reply.endswith(part) for reply in replies)
    return False


def _released(store: Store, turn: list[Row]) -> list[Row]:
    """Empty `turn` and return its rows. A hook or a notice can prolong a turn, so it may hold several replies."""
    rows, parts = turn[:], [row for row in turn if _says(row, "agent")]
    turn.clear()
    while len(parts) > 1:
        names = joined_keys(rows[0]["session"], [part["text"] for part in parts[-hooks.MOST_PARTS :]])[:-1]
        keys = list(map(records.key_of, names))
        known = {*records.known_keys(store, keys), *tombstones.in_force(store, keys)}
        first = next((place for place, one in enumerate(keys) if one in known), len(names))
        for _ in range(len(names) - first + 1):
            part = parts.pop()
            part["keys"] = [*part.get("keys", ()), *names[first : first + 1]]
    return rows


def beyond(reply: str, stored: Sequence[str]) -> str:
    """What is left of a joined reply after the parts of it that were `stored` from the transcript."""
    rest = reply
    for part in map(str.strip, stored):
        if part == reply.strip():
            return reply  # not in parts at all, and known by its key
        after = rest.lstrip().removeprefix(part)
        if rest.lstrip().startswith(part) and (part.endswith(_SENTENCE_ENDS) or after[:1] in ("", "\n")):
            rest = after.lstrip()
    return rest
