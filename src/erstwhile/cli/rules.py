"""`erstwhile rules`: the operator's standing instructions and preferences."""

import click

from erstwhile.cli.common import db_option, json_option, now_option, open_existing, print_json, say, scope_option


@click.command("rules")
@now_option
@scope_option
@db_option
@json_option
def command(now: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
    """List your standing instructions and preferences, newest first. `erstwhile retire ID` takes one out."""
    from erstwhile.cli.rendering import Printer

    with open_existing(db) as memory:
        rules, printer = memory.rules(scope=scope, now=now), Printer(memory)
        if as_json:
            print_json(rules)
            return
        for rule in rules:
            click.echo(printer.heading(rule))
            printer.body(rule.passage)
    if not rules:
        say("No rules have been given.")
