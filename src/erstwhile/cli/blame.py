"""`erstwhile blame`: the conversations that changed a file, and why."""

import click

from erstwhile.cli.common import db_option, json_option, open_existing, print_json, say, scope_option
from erstwhile.cli.sessions import limit_option, located


@click.command("blame")
@click.argument("path")
@limit_option
@scope_option
@db_option
@json_option
def command(path: str, limit: int, scope: str | None, db: str | None, as_json: bool) -> None:
    """Show which conversations changed PATH, a file or a folder, and what they had been asked."""
    from erstwhile.cli.rendering import Printer

    with open_existing(db) as memory:
        file, scope = located(memory, path, scope)
        changes = memory.blame(file, scope=scope, limit=limit)
        if as_json:
            print_json(changes)
            return
        for change in changes:
            Printer(memory).change(change)
    if not changes:
        say(f"No conversation is known to have changed {path}.")
