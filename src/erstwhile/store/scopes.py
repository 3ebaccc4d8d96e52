"""Who sees what. Scopes are paths as `language.fields.scope_path` returns them; the root is the empty text."""

from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from erstwhile.store.protocol import Statements

Condition = tuple[str, list[object]]
"""A piece of a WHERE clause and its parameters."""


def ancestors(scope: str) -> list[str]:
    """The root, each scope between, and `scope` itself."""
    parts = scope.split("/") if scope else []
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


@lru_cache(maxsize=256)
def hashed(scope: str) -> str:
    """A scope with a hash for each level. It nests as the scope does, and can outlive a name that was forgotten."""
    return "/".join(blake2b(level.encode(), digest_size=8).hexdigest() for level in ancestors(scope)[1:])


def contains(outer: str, inner: str) -> bool:
    """Whether `inner` is `outer` or lies under it."""
    return not outer or inner == outer or inner.startswith(outer + "/")


def sees(reader: str, written: str) -> bool:
    """Whether a read in `reader` sees what was written in `written`: anything but a sibling."""
    return contains(reader, written) or contains(written, reader)


def visible_from(scope: str, column: str = "scope") -> Condition:
    """The condition for a read in `scope`."""
    return _family(scope, column, ancestors(scope))


def at_or_under(scope: str, column: str = "scope") -> Condition:
    """The condition for a deletion in `scope`, which only descends."""
    return _family(scope, column, [scope])


def under(scope: str, column: str = "scope") -> Condition:
    """The condition for the descendants of a scope other than the root."""
    # "0" is the character after "/", so the range holds exactly the descendants, with no wildcard to escape.
    return f"({column} >= ? AND {column} < ?)", [scope + "/", scope + "0"]


def holding_any(store: "Statements", table: str, scope: str) -> list[str]:
    """The scopes at or under `scope` that have a row in a table. It skips along the index, one step for each."""
    after, before = (scope + "/", [scope + "0"]) if scope else ("", [])
    following = f"(SELECT min(scope) FROM {table} WHERE scope > {{}}{' AND scope < ?' * len(before)})".format
    query = (
        f"WITH RECURSIVE found (name) AS (SELECT {following('?')}"
        f" UNION ALL SELECT {following('name')} FROM found WHERE name IS NOT NULL)"
        f" SELECT name FROM found WHERE name IS NOT NULL UNION ALL SELECT min(scope) FROM {table} WHERE scope = ?"
    )
    return [name for (name,) in store.rows(query, after, *before, *before, scope) if name is not None]


def _family(scope: str, column: str, exact: list[str]) -> Condition:
    if not scope:
        return "1 = 1", []
    below, bounds = under(scope, column)
    return f"({column} IN ? OR {below})", [exact, *bounds]
