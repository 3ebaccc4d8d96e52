"""`erstwhile handover`: the open work that the next conversation inherits."""

from typing import Any

import click

from erstwhile.cli.common import (
    db_option,
    json_option,
    now_option,
    open_existing,
    open_memory,
    print_json,
    say,
    scope_option,
    source_option,
)


@click.command("handover")
@click.option("--session", help="The session that takes over. It is noted as having inherited what it is shown.")
@click.option("--budget", type=int, default=4000, show_default=True, help="The most characters to print.")
@click.option("--goal", help="First save this as the session's goal.")
@click.option("--plan", multiple=True, help="First save this step of the session's plan. Repeatable, like those below.")
@click.option("--in-progress", multiple=True, help="First save this as work in progress.")
@click.option("--delegate", "delegates", multiple=True, help="First save this as an open delegate.")
@click.option("--artifact", "artifacts", multiple=True, help="First save this as an artifact.")
@click.option("--done", multiple=True, help="First mark this work item done.")
@source_option
@now_option
@scope_option
@db_option
@json_option
def command(
    session: str | None,
    budget: int,
    source: str,
    now: str | None,
    scope: str | None,
    db: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Show open priorities, intentions, working state and the last day's work, most urgent first."""
    named = {field: value for field, value in fields.items() if value not in (None, ())}
    if named and (not session or now):
        raise click.UsageError("saving working state needs --session, and cannot be done at another --now")
    with open_memory(db) if named else open_existing(db) as memory:
        if session and named:
            memory.work.save(session=session, scope=scope, source=source, **named)
        result = memory.handover(session=session, scope=scope, now=now, budget=budget)
    if as_json:
        print_json(result)
    else:
        say(result.text)
