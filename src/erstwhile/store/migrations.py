"""Numbered migrations: `schema/N/` holds the statements that take a store from format N - 1 to N.

Files run in name order. `name.sql` is for every database, and is written with SQLite's spelling of a few types
(`INTEGER PRIMARY KEY AUTOINCREMENT`, `BLOB`, `REAL`, `WITHOUT ROWID`); `name.sqlite.sql` is for that dialect only.
Statements end at each semicolon. Triggers are made by `journal.install`, after the last step.
"""

import re
from pathlib import Path

from erstwhile.errors import StoreError

SCHEMA = Path(__file__).parent / "schema"


def latest_format() -> int:
    """The format that this release writes."""
    return max(int(folder.name) for folder in SCHEMA.iterdir() if folder.name.isdigit())


def pending(location: str, found: int) -> range:
    """The migrations that a store of format `found` still needs. A newer store is refused."""
    latest = latest_format()
    if found > latest:
        raise StoreError(
            f"{location} has format {found}, from a newer erstwhile; this version reads up to {latest}. Upgrade it."
        )
    return range(found + 1, latest + 1)


def statements(steps: range, dialect: str) -> list[str]:
    """The statements of some migrations, which must commit together with the new format number."""
    files = [file for number in steps for file in sorted((SCHEMA / str(number)).glob("*.sql"))]
    script = ";".join(file.read_text("utf-8") + "\n" for file in files if file.suffixes[:-1] in ([], [f".{dialect}"]))
    return [statement for part in re.sub(r"--.*", "", script).split(";") if (statement := part.strip())]
