"""The scopes that imported files were given by default."""

from collections.abc import Sequence

from erstwhile.store.protocol import Store
from erstwhile.store.records import key_of

_MOST_ALIKE = 20


def of_path(store: Store, path: str) -> str | None:
    """The scope of the file at `path`, if it was imported before."""
    rows = store.rows("SELECT scope FROM file_scopes WHERE file = ?", key_of(path))
    return rows[0][0] if rows else None


def opening_with(store: Store, openings: Sequence[int]) -> list[tuple[str, str]]:
    """The path and scope of some files that had one of these openings."""
    return store.rows("SELECT path, scope FROM file_scopes WHERE opening IN ? LIMIT ?", list(openings), _MOST_ALIKE)


def save(store: Store, path: str, opening: int, scope: str) -> None:
    """Note a file's scope, and how the file opens now."""
    store.run(
        "INSERT INTO file_scopes VALUES (?, ?, ?, ?)"
        " ON CONFLICT (file) DO UPDATE SET opening = excluded.opening, scope = excluded.scope",
        *(key_of(path), opening, path, scope),
    )
