"""`erstwhile links`."""

from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.common import db_option, json_option, local_time, open_existing, print_json, say, scope_option
from erstwhile.cli.facts import ListsByDefault
from erstwhile.language.display import one_line

if TYPE_CHECKING:
    from erstwhile.knowledge.links import Link
    from erstwhile.memory import Memory


@click.group("links", cls=ListsByDefault)
def command() -> None:
    """Inspect, confirm or undo replacements, disputes and causes. Alone, it lists them."""


@command.command("list")
@click.option("--kind", type=click.Choice(["supersedes", "disputes", "caused_by"]), help="Only links of this kind.")
@click.option("--basis", type=click.Choice(["stated", "noticed"]), help="Only stated links, or only noticed ones.")
@click.option("--review", type=click.Choice(["confirmed", "undone"]), help="Only links reviewed this way.")
@click.option("--limit", default=20, show_default=True, help="How many to show.")
@click.option("--offset", default=0, help="How many to pass over.")
@scope_option
@db_option
@json_option
def list_(db: str | None, as_json: bool, **options: Any) -> None:
    """Show links with both texts, newest first."""
    with open_existing(db) as memory:
        found = memory.links.list(**options)
        if as_json:
            print_json(found)
        elif not found:
            say("No links. `erstwhile consolidate` looks for them.", err=True)
        else:
            say("\n\n".join(_described(memory, link) for link in found))


@command.command()
@click.argument("link")
@scope_option
@db_option
@json_option
def confirm(link: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Vouch for LINK, or bring it back if it was undone."""
    with open_existing(db) as memory:
        _show(memory, memory.links.confirm(link, scope=scope), as_json)


@command.command()
@click.argument("link")
@scope_option
@db_option
@json_option
def undo(link: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Make LINK count for nothing. It is never noticed again."""
    with open_existing(db) as memory:
        _show(memory, memory.links.undo(link, scope=scope), as_json)


@command.command()
@click.argument("old")
@click.argument("new")
@scope_option
@db_option
@json_option
def supersede(old: str, new: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """State that the record NEW replaces the record OLD."""
    with open_existing(db) as memory:
        _show(memory, memory.links.supersede(old, new, scope=scope), as_json)


def _show(memory: "Memory", link: "Link", as_json: bool) -> None:
    if as_json:
        print_json(link)
    else:
        say(_described(memory, link))


def _described(memory: "Memory", link: "Link") -> str:
    basis = f"noticed, {link.confidence:.2f}" if link.basis == "noticed" else link.basis
    later, earlier = (
        f"  {local_time(memory, record.at)}  {one_line(record.text, 200)}" for record in (link.later, link.earlier)
    )
    head = f"{link.id}  ({', '.join(filter(None, [basis, link.review]))})"
    return "\n".join([head, later, f"    {link.kind.replace('_', ' ')}", earlier])
