"""The journal: one entry for each row of an exported table, in the order in which they last changed.

Triggers keep it, so no write can leave it out. An entry names its row and holds none of its content. It goes when the
row does, and the deletion is then in the journal as a tombstone's entry.
"""

from collections import defaultdict

from erstwhile.store import tables
from erstwhile.store.protocol import Statements
from erstwhile.store.scopes import Condition
from erstwhile.store.tables import Table, Value
from erstwhile.types import present

JOURNALLED = tuple(table for table in tables.EXPORTED if table is not tables.KEYS)
_TEXTS = (Value.ID, Value.LABEL, Value.SCOPE, Value.TEXT)


def position(store: Statements) -> int:
    """The number of the last entry."""
    return int(store.rows("SELECT coalesce(max(n), 0) FROM journal")[0][0])


def changed(store: Statements, after: int) -> dict[str, Condition]:
    """For each table with rows that have changed since a position, the condition that selects them."""
    keys = defaultdict(list)
    for name, key in store.rows("SELECT name, key FROM journal WHERE n > ?", after):
        keys[name].append(key)
    return {name: _selecting(tables.BY_NAME[name], listed) for name, listed in keys.items()}


def gaps(store: Statements) -> list[str]:
    """The tables that have another number of rows than the journal has entries for."""
    entries = dict(store.rows("SELECT name, count(*) FROM journal GROUP BY name"))
    return [table.name for table in JOURNALLED if entries.get(table.name, 0) != tables.count(store, table.name)]


def mend(store: Statements) -> None:
    """Inside a write: add an entry for each row that has none, and remove those of no row."""
    for table in JOURNALLED:
        name, key = table.name, _key(table, table.name)
        store.run(f"DELETE FROM journal WHERE name = ? AND key NOT IN (SELECT {key} FROM {name})", name)
        store.run(
            f"INSERT INTO journal (name, key) SELECT '{name}', {key} FROM {name} WHERE true"
            f" ORDER BY {', '.join(table.key)} ON CONFLICT DO NOTHING"
        )


def install(store: Statements, dialect: str) -> None:
    """At the end of a migration: make the triggers for the tables as they now are, and enter the rows that exist."""
    for table in JOURNALLED:
        name = table.name
        remove = f"DELETE FROM journal WHERE name = '{name}' AND key = {_key(table, 'OLD')};"
        add = f"INSERT INTO journal (name, key) VALUES ('{name}', {_key(table, 'NEW')});"
        for event, body in (("insert", add), ("update", remove + add), ("delete", remove)):
            trigger = f"journal_{event}_{name}"
            head = f"TRIGGER {trigger} AFTER {event} ON {name} FOR EACH ROW"
            if dialect == "sqlite":
                store.run(f"DROP TRIGGER IF EXISTS {trigger}")
                store.run(f"CREATE {head} BEGIN {body} END")
            else:
                function = f"{trigger}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$"
                store.run(f"CREATE OR REPLACE FUNCTION {function}")
                store.run(f"CREATE OR REPLACE {head} EXECUTE FUNCTION {trigger}()")
    mend(store)
    store.run("UPDATE journal SET at = ? WHERE n = ? AND at IS NULL", present(), position(store))


def _key(table: Table, row: str) -> str:
    """The expression for a row's key as one text. Only its last column may hold spaces."""
    return " || ' ' || ".join(f"CAST({row}.{column} AS TEXT)" for column in table.key)


def _selecting(table: Table, keys: list[str]) -> Condition:
    first = table.key[0]
    heads: list[object] = [key.partition(" ")[0] for key in keys]
    if table.columns.get(first) not in _TEXTS:
        heads = [int(str(head)) for head in heads]
    return f"{first} IN ? AND {_key(table, table.name)} IN ?", [heads, keys]
