"""All SQL. `protocol` says what a database must offer; the other modules are portable statements by subject."""

import os

from erstwhile.errors import InputError, StoreError
from erstwhile.settings import default_location
from erstwhile.store.protocol import Store

Location = str | os.PathLike[str] | None


def open_store(location: Location) -> Store:
    """Open a file or a `postgresql://` URL, creating and migrating the store as needed."""
    if not isinstance(location, str | os.PathLike | None):
        raise InputError("location", f"expected a path or a postgresql:// URL, not {type(location).__name__}")
    where = default_location() if location is None else os.fspath(location)
    if where.startswith(("postgresql://", "postgres://")):
        try:
            from erstwhile.store.postgres import PostgresStore
        except ImportError as error:
            raise StoreError(f"PostgreSQL needs the extra erstwhile[postgres] ({error})") from error
        return PostgresStore(where)
    if "://" in where:
        raise InputError("location", f"{where.partition('://')[0]}:// is not a path or a postgresql:// URL")
    if not where.strip() or where == ":memory:" or "\0" in where:
        raise InputError("location", f"{where!r} is not a file's path; for a throwaway store use a temporary folder")
    from erstwhile.store.sqlite import SqliteStore

    return SqliteStore(where)
