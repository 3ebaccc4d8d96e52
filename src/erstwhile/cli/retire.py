"""`erstwhile retire`, and the form that it shares with `erstwhile restore`."""

import click

from erstwhile.cli.common import db_option, json_option, open_existing, print_json, say, scope_option
from erstwhile.language.display import one_line


def retirement_command(name: str, summary: str) -> click.Command:
    """The command for `Memory.retire` or `Memory.restore`."""

    @click.command(name, help=summary)
    @click.argument("id")
    @scope_option
    @db_option
    @json_option
    def change(id: str, scope: str | None, db: str | None, as_json: bool) -> None:
        with open_existing(db) as memory:
            record = getattr(memory, name)(id, scope=scope)
        if as_json:
            print_json(record)
        else:
            say(f"{name.capitalize()}d {record.id}: {one_line(record.text, 80)}")

    return change


command = retirement_command(
    "retire", "Take the record ID out of recall. It is kept, and `erstwhile restore` brings it back."
)
