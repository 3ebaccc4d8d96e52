"""`erstwhile priority`: what stays in view until it is closed with evidence."""

from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import local_time, now_option, open_existing, open_memory, print_json, say, source_option
from erstwhile.cli.intend import AgendaGroup, common_options
from erstwhile.language.display import one_line

if TYPE_CHECKING:
    from erstwhile.agenda.priorities import Priority
    from erstwhile.memory import Memory


@click.group("priority", cls=AgendaGroup)
def command() -> None:
    """Keep what matters most in view until it is closed with evidence."""


@command.command()
@click.argument("text")
@click.option("--session", help="The conversation that it belongs to.")
@source_option
@common_options
def pin(text: str, source: str, session: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
    """Pin a priority."""
    with open_memory(db) as memory:
        _show(memory, memory.priorities.pin(text, scope=scope, source=source, session=session), as_json)


@command.command()
@click.argument("id")
@click.option("--evidence", metavar="TEXT", required=True, help="What shows that it is done: a commit, a test run.")
@source_option
@common_options
def close(id: str, evidence: str, source: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Close a priority."""
    with open_existing(db) as memory:
        _show(memory, memory.priorities.close(id, evidence, scope=scope, source=source), as_json)


@command.command("list")
@click.option("--closed", is_flag=True, help="List the closed ones, with their evidence.")
@now_option
@common_options
def list_(closed: bool, now: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
    """List open priorities."""
    if closed and now:
        raise click.UsageError("--closed lists the present; leave out --now")
    with open_existing(db) as memory:
        found = memory.priorities.closed(scope=scope) if closed else memory.priorities.open(scope=scope, now=now)
        if as_json:
            print_json(found)
            return
        for priority in found:
            _show(memory, priority, False)
        if not found:
            say(f"No {'closed' if closed else 'open'} priorities.")


def _show(memory: "Memory", priority: "Priority", as_json: bool) -> None:
    if as_json:
        print_json(priority)
        return
    detail = f"pinned {local_time(memory, priority.pinned_at)} by {priority.source}"
    if priority.closed_at:
        detail = f"closed {local_time(memory, priority.closed_at)}: {one_line(priority.evidence or '', 200)}"
    say(f"{priority.id}  {one_line(priority.text, 2_000)}  [{detail}]")
