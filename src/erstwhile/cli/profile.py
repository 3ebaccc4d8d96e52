"""`erstwhile profile`: who the user is, in their own sentences."""

import click

from erstwhile.cli.common import db_option, json_option, now_option, open_existing, print_json, say, scope_option
from erstwhile.language.display import one_line, printable


@click.command("profile")
@click.option("--pin", metavar="ID", help="Put an item, or a whole record, first.")
@click.option("--unpin", metavar="ID", help="Undo --pin or --drop.")
@click.option("--drop", metavar="ID", help="Leave an item out. Its record stays.")
@click.option("--correct", nargs=2, metavar="ID TEXT", help="Put other words in the place of an item's.")
@click.option("--budget", default=4000, show_default=True, help="The most characters to list.")
@now_option
@scope_option
@db_option
@json_option
def command(
    pin: str | None,
    unpin: str | None,
    drop: str | None,
    correct: tuple[str, str] | None,
    budget: int,
    now: str | None,
    scope: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """List the lasting facts and rules that you have stated and that still hold, the weightiest first."""
    with open_existing(db) as memory:
        for id, change in ((pin, memory.profile.pin), (unpin, memory.profile.unpin), (drop, memory.profile.drop)):
            if id is not None:
                change(id, scope=scope)
        if correct:
            memory.profile.correct(*correct, scope=scope)
        profile, zone = memory.profile(scope=scope, budget=budget, now=now), memory.engine.settings.zone
    if as_json:
        print_json(profile)
        return
    for item in profile.items:
        facts = f"{item.at.astimezone(zone):%Y-%m-%d}, {item.kind}{', pinned' * item.pinned}, id {item.id}"
        click.echo(f"{printable(one_line(item.text, len(item.text)))}  ({facts})")
    if not profile.items:
        say("Nothing lasting has been said yet.")
