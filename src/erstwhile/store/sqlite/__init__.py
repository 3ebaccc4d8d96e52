"""The store in one SQLite file."""

from erstwhile.store.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
