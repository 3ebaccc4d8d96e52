"""Which scope each git repository has, and where it has been seen."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store


class Checkout(NamedTuple):
    """A git folder at one of its places: a renamed repository and each worktree add a row with the same `mark`."""

    path: str
    mark: int
    scope: str
    created: int
    head: str
    """The commit that was last checked out, if there is one and git could tell."""
    stamp: str
    first_seen: int
    last_seen: int


def at_paths(store: Store, paths: Sequence[str]) -> list[Checkout]:
    """Every checkout that has been at one of `paths`. Like the lists below, it ends with the one seen last."""
    return _checkouts(store, "path IN ?", list(paths))


def marked(store: Store, mark: int) -> list[Checkout]:
    """The places of one git folder."""
    return _checkouts(store, "mark = ?", mark)


def created_at(store: Store, created: int) -> list[Checkout]:
    """The git folders that were made at one instant: one folder and its copies."""
    return _checkouts(store, "created = ?", created)


def in_scope(store: Store, scope: str) -> list[Checkout]:
    """The checkouts that have a scope."""
    return _checkouts(store, "scope = ?", scope)


def scopes_of(store: Store, identity: int, name: int) -> list[str]:
    """The scopes that a repository has had in a folder of this name."""
    sql = "SELECT scope FROM projects WHERE identity = ? AND name = ?"
    return [scope for (scope,) in store.rows(sql, identity, name)]


def is_taken(store: Store, scope: str) -> bool:
    """Whether some repository has this scope."""
    sql = "SELECT 1 FROM checkouts WHERE scope = ? UNION ALL SELECT 1 FROM projects WHERE scope = ? LIMIT 1"
    return bool(store.rows(sql, scope, scope))


def has_records(store: Store, scope: str) -> bool:
    """Whether anything was written in exactly this scope."""
    return bool(store.rows("SELECT 1 FROM records WHERE scope = ? LIMIT 1", scope))


def save_checkout(store: Store, checkout: Checkout) -> None:
    """Note that a git folder is at a place. The scope that it was first given there stays."""
    store.run(
        "INSERT INTO checkouts VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (path, mark)"
        " DO UPDATE SET head = excluded.head, stamp = excluded.stamp, last_seen = excluded.last_seen",
        *checkout,
    )


def add(store: Store, identity: int, name: int, scope: str) -> None:
    """Note one of a repository's scopes."""
    store.run("INSERT INTO projects VALUES (?, ?, ?) ON CONFLICT DO NOTHING", identity, name, scope)


def _checkouts(store: Store, condition: str, value: object) -> list[Checkout]:
    sql = f"SELECT {', '.join(Checkout._fields)} FROM checkouts WHERE {condition} ORDER BY last_seen"
    return [Checkout(*row) for row in store.rows(sql, value)]
