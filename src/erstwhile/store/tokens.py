"""The hashes of the server's tokens, each with its limits. They are settings, so no export holds them."""

from erstwhile.store import state
from erstwhile.store.protocol import Store

_PREFIX = "token:"


def save(store: Store, digest: str, limits: str) -> None:
    """Keep a token's limits under its hash."""
    state.save_setting(store, _PREFIX + digest, limits)


def find(store: Store, digest: str) -> str | None:
    """The limits of the token with this hash."""
    return state.setting(store, _PREFIX + digest)


def every(store: Store) -> dict[str, str]:
    """Limits by hash."""
    rows = store.rows("SELECT name, value FROM settings WHERE substr(name, 1, 6) = ?", _PREFIX)
    return {name.removeprefix(_PREFIX): limits for name, limits in rows}


def drop(store: Store, digest: str) -> None:
    """Delete a token."""
    store.run("DELETE FROM settings WHERE name = ?", _PREFIX + digest)
