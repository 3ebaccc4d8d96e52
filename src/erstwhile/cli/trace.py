"""`erstwhile trace`: what memory put in front of agents, and how much of it they used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import db_option, json_option, local_time, open_existing, print_json, say, scope_option
from erstwhile.language.display import one_line

if TYPE_CHECKING:
    from erstwhile.context.reports import Logged, Share, Shares
    from erstwhile.memory import Memory

_NOTHING = "Nothing is logged yet. Each recall is, and each turn of an agent that `erstwhile setup` has connected."


@click.command("trace")
@click.option("--since", metavar="TIME", help="Count only what was surfaced from this time on.")
@click.option("--log", "listing", is_flag=True, help="List the latest recalls and turns, with what each brought up.")
@click.option("--session", help="List only this session's turns.")
@click.option("--limit", type=int, default=20, show_default=True, help="How many to list.")
@scope_option
@db_option
@json_option
def command(
    since: str | None, listing: bool, session: str | None, limit: int, scope: str | None, db: str | None, as_json: bool
) -> None:
    """Show the shares of recalled items that agents used, consulted or ignored, by block and by path."""
    if since and (listing or session):
        raise click.UsageError("--since goes with the shares; to shorten the list, give --limit")
    with open_existing(db) as memory:
        if listing or session:
            entries = memory.trace.queries(scope=scope, session=session, limit=limit)
            print_json(entries) if as_json else _list(memory, entries, scope)
        else:
            shares = memory.trace.shares(scope=scope, since=since)
            print_json(shares) if as_json else _tables(shares)


def _tables(shares: "Shares") -> None:
    if not shares.total.surfaced:
        say(_NOTHING)
        return
    for title, rows in (("Block", [*shares.by_block, shares.total]), ("Path", shares.by_path)):
        if rows:
            say(f"{title:<16}{'Surfaced':>9}{'Labelled':>10}{'Used':>7}{'Consulted':>11}{'Ignored':>9}")
            say("".join(f"{_row(share)}\n" for share in rows))
    say("Shares are of the labelled items: those that an agent's turn was seen to follow.")


def _row(share: "Share") -> str:
    labelled = share.surfaced - share.unlabelled
    counts = share.used, share.consulted, share.ignored
    used, consulted, ignored = (f"{count / labelled:.0%}" if labelled else "-" for count in counts)
    return f"{share.name:<16}{share.surfaced:>9,}{labelled:>10,}{used:>7}{consulted:>11}{ignored:>9}"


def _list(memory: "Memory", entries: Sequence["Logged"], scope: str | None) -> None:
    if not entries:
        say(_NOTHING)
    for entry in entries:
        about = ", ".join(
            one_line(part, 40) for part in (entry.kind, entry.verdict, entry.session, entry.scope) if part
        )
        say(f"{local_time(memory, entry.at)}  {one_line(entry.question, 100) or '(nothing to search on)'}  ({about})")
        for item in entry.items:
            record = memory.get(item.id, scope=scope)
            words = one_line(record.text, 70) if record else ""
            say(f"  {item.label or '-':<10}{item.block:<15}{item.id}  {words}".rstrip())
