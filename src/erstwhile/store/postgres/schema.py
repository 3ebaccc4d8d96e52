"""Create and migrate a store's schema, after making sure that it is ours to change."""

from erstwhile.errors import StoreError
from erstwhile.store import journal, migrations
from erstwhile.store.postgres import dialect
from erstwhile.store.postgres.database import Database
from erstwhile.store.records import key_of

OWN_TABLES = "pg_class c WHERE c.relnamespace = to_regnamespace(quote_ident(?)) AND c.relkind = 'r'"
_OLDEST_SERVER = 14
_OLDEST_PGVECTOR = (0, 8)


def migrate(database: Database) -> None:
    """Bring the schema to this release's format, in one transaction under the write lock."""
    if not _pending(database):
        return
    with database.writing():
        if steps := _pending(database):  # another client may have got there first
            if 1 in steps:
                _found(database)
            for portable in migrations.statements(steps, "postgres"):
                for statement in dialect.definition(portable):
                    database.run(statement)
            journal.install(database, "postgres")
            _sample_no_text(database)
            database.run("UPDATE erstwhile_format SET number = ?", steps[-1])


def _pending(database: Database) -> range:
    with database.reading():
        # Not `to_regnamespace`: its cache may predate what another client committed while this one waited.
        query = "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ?"
        names = {name for (name,) in database.rows(query, database.schema)}
        if names and "erstwhile_format" not in names:
            raise StoreError(
                f"{database.location}: schema {database.schema} is not an erstwhile store, and was left untouched;"
                " add ?schema=NAME to the URL to use another"
            )
        found = database.rows(f'SELECT number FROM "{database.schema}".erstwhile_format')[0][0] if names else 0
    return migrations.pending(database.location, found)


def _found(database: Database) -> None:
    ((version, encoding),) = database.rows("SELECT current_setting('server_version_num'), getdatabaseencoding()")
    if int(version) < _OLDEST_SERVER * 10_000 or encoding != "UTF8":
        raise StoreError(f"{database.location}: erstwhile needs PostgreSQL {_OLDEST_SERVER} or later, encoded in UTF8")
    _require_pgvector(database)
    if not database.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", database.schema):
        database.run(f'CREATE SCHEMA "{database.schema}"')
    database.run(f'CREATE TABLE "{database.schema}".erstwhile_format AS SELECT 0::int8 AS number')


def _require_pgvector(database: Database) -> None:
    query = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    if not database.rows(query):
        database.run(f"SELECT pg_advisory_xact_lock({key_of('erstwhile: pgvector')})")  # stores share the extension
        try:
            database.run("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        except StoreError as error:
            raise StoreError(f"{error}; install pgvector, and have a superuser run CREATE EXTENSION vector") from error
    version = database.rows(query)[0][0]
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
        raise StoreError(f"{database.location} has pgvector {version}; erstwhile needs 0.8 or later")


def _sample_no_text(database: Database) -> None:
    """The planner's statistics keep sample values, where forgotten text would outlive its rows."""
    columns = database.rows(
        "SELECT attrelid::regclass::text, quote_ident(attname) FROM pg_attribute"
        " WHERE atttypid IN ('text'::regtype, 'bytea'::regtype, 'tsvector'::regtype, 'bit'::regtype)"
        f" AND attrelid IN (SELECT c.oid FROM {OWN_TABLES})",
        database.schema,
    )
    for table in {table for table, _ in columns}:
        changes = ", ".join(f"ALTER {column} SET STATISTICS 0" for owner, column in columns if owner == table)
        database.run(f"ALTER TABLE {table} {changes}")
