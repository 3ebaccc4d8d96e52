"""A record's id: a hash of what makes two writes the same, so that every store gives one record one id."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import product

from erstwhile.store.records import Row
from erstwhile.store.tombstones import author_of

CHAT = "chat"
"""The origin of a turn from an application's chat. Its writer is a customer, whose words stay off the agenda."""

# Base 32, two letters at a time: the standard library's encoder costs several times as much as the hash.
_LETTER_PAIRS = ["".join(pair) for pair in product("abcdefghijklmnopqrstuvwxyz234567", repeat=2)]


def record_id(scope: str, session: str | None, text: str, ref: str | None, at: int) -> str:
    """The id that a record takes unless another has it."""
    return _digest(scope, session or "", f"at {at}" if ref is None else f"ref {ref}", text)


def alternatives(row: Row) -> Iterator[str]:
    """The ids for a record whose usual one is another's: with who said it, and then also with when."""
    usual, author = record_id(row.scope, row.session, row.text, row.ref, row.at), str(author_of(row))
    yield _digest(usual, author)
    yield _digest(usual, author, str(row.at))


def repeated_id(row: Row) -> str:
    """The id of a correction that goes back to an earlier record's text, which only the time of writing sets apart."""
    return _digest(record_id(row.scope, row.session, row.text, row.ref, row.at), "written", str(row.recorded_at))


def is_intact(row: Row) -> bool:
    """Whether a record is still the one that its id is the hash of."""
    try:
        usual = record_id(row.scope, row.session, row.text, row.ref, row.at)
        return row.id == usual or row.id in alternatives(row) or row.id == repeated_id(row)
    except TypeError:
        return False


def _digest(*parts: str) -> str:
    number = int.from_bytes(blake2b("\0".join(parts).encode(), digest_size=10).digest())
    return "".join([_LETTER_PAIRS[number >> shift & 1023] for shift in range(70, -1, -10)])
