"""`erstwhile restore`."""

import click

from erstwhile.cli.common import db_option, json_option, open_memory, print_json, say, scope_option
from erstwhile.language.display import one_line


@click.command("restore")
@click.argument("id")
@scope_option
@db_option
@json_option
def command(id: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Bring the retired record ID back into recall."""
    with open_memory(db) as memory:
        record = memory.restore(id, scope=scope)
    if as_json:
        print_json(record)
    else:
        say(f"Restored {record.id}: {one_line(record.text, 80)}")
