"""A store's settings and counters."""

from erstwhile.store.protocol import Store


def setting(store: Store, name: str) -> str | None:
    """The value saved under `name`."""
    found = store.rows("SELECT value FROM settings WHERE name = ?", name)
    return found[0][0] if found else None


def save_setting(store: Store, name: str, value: str) -> None:
    """Save `value` under `name`, replacing what was there."""
    store.run("INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)


def counters(store: Store) -> dict[str, int]:
    """Every counter by name."""
    return dict(store.rows("SELECT name, value FROM counters"))


def advance(store: Store, name: str, by: int = 1) -> int:
    """Raise a counter, inside a write, and return its new value."""
    return int(store.rows("UPDATE counters SET value = value + ? WHERE name = ? RETURNING value", by, name)[0][0])


def mark_changed(store: Store) -> None:
    """Tell every process that what it has cached for recall is out of date."""
    advance(store, "edition")
