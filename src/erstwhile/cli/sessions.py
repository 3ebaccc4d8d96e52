"""`erstwhile sessions`: past conversations, and what came of each."""

from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import db_option, json_option, now_option, open_existing, print_json, say, scope_option

if TYPE_CHECKING:
    from erstwhile.memory import Memory

limit_option = click.option("-n", "--limit", type=int, default=20, show_default=True, help="The most to show.")


@click.command("sessions")
@click.option("--between", nargs=2, metavar="START END", help="Only those with a turn then. - leaves an end open.")
@click.option("--file", metavar="PATH", help="Only those that changed this file, or a file in this folder.")
@limit_option
@now_option
@scope_option
@db_option
@json_option
def command(
    between: tuple[str, str] | None,
    file: str | None,
    limit: int,
    now: str | None,
    scope: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """List conversations, newest first: what was asked, what came of it, and what was left open."""
    from erstwhile.cli.rendering import Printer

    ends = [None if end in ("-", "") else end for end in between] if between else None
    with open_existing(db) as memory:
        file, scope = located(memory, file, scope) if file else (file, scope)
        found = memory.sessions(scope=scope, between=ends, file=file, limit=limit, now=now)
        if as_json:
            print_json(found)
            return
        for session in found:
            Printer(memory).session(session)
    if not found:
        say("No conversation matches." if file or between else "There are no conversations yet.")


def located(memory: "Memory", file: str, scope: str | None) -> tuple[str, str | None]:
    """A file that exists in a repository, as its path from the top, with that project's scope if none is given.

    So a conversation in another checkout is found, and one about another project's README is not.
    """
    from pathlib import Path

    from erstwhile.ingest import projects

    path = Path(file).expanduser().absolute()
    top = next((folder for folder in path.parents if (folder / ".git").exists()), None) if path.exists() else None
    if top is None:
        return file, scope
    own = scope or projects.scope_of(memory.engine.store, top, dry_run=True)
    inside = (
        path.resolve().relative_to(top.resolve()).as_posix() if path.resolve().is_relative_to(top.resolve()) else file
    )
    return inside, own if memory.sessions(scope=own, limit=1) else scope
