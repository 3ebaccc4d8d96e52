"""Ids for the agenda. Like a record's, each means the same in every store."""

from base64 import b32encode
from hashlib import blake2b
from os import urandom


def derived_id(*parts: str) -> str:
    """The id that every store gives to the thing that `parts` describe."""
    return _spelt(blake2b("\0".join(parts).encode(), digest_size=10).digest())


def new_id() -> str:
    """An id that nothing else has."""
    return _spelt(urandom(10))


def _spelt(raw: bytes) -> str:
    return b32encode(raw).decode().lower()
