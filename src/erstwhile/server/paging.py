"""One shape for every list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Page(Generic[Entry]):
    """`next` is null on the last page. Otherwise pass it back as `cursor`."""

    items: list[Entry]
    next: str | None


def page_of(following: Sequence[Entry], limit: int, offset: int) -> Page[Entry]:
    """A page from the entries at `offset` and after, of which at least one more than `limit` were asked for."""
    return Page(list(following[:limit]), str(offset + limit) if len(following) > limit else None)
