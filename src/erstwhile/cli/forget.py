"""`erstwhile forget`."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.arguments import where_option, whole_id
from erstwhile.cli.common import db_option, json_option, open_existing, print_json, say
from erstwhile.errors import ErstwhileError, NotFoundError
from erstwhile.language.display import one_line

if TYPE_CHECKING:
    from erstwhile.memory import Memory
    from erstwhile.upkeep.forget import Forgotten


@click.command("forget")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--scope", metavar="PATH", help="What is in this scope or under it.")
@click.option("--session", metavar="NAME", help="What belongs to this conversation.")
@click.option("--origin", metavar="PATH", help="What came from this file, folder or writer.")
@click.option("--search", metavar="WORDS", help="What holds every one of these words.")
@where_option
@click.option("--before", metavar="TIME", help="What was said before this time.")
@click.option("--versions", is_flag=True, help="Also the older versions of what is selected.")
@click.option("--echoes", is_flag=True, help="Also the assistant's turns that repeat it.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and delete nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@db_option
@json_option
def command(ids: tuple[str, ...], dry_run: bool, yes: bool, db: str | None, as_json: bool, **conditions: Any) -> None:
    """Delete for good what meets every condition given, after showing it and asking.

    No later import brings it back. To take a record out of recall and keep it, use `erstwhile retire`.
    """
    with open_existing(db) as memory:
        ids = tuple(_completed(memory, id, conditions["scope"]) for id in ids)
        if dry_run or not yes:
            result = memory.forget(*ids, **conditions, dry_run=True)
            if not as_json:
                _preview(memory, result)
            if not dry_run and (result.records or result.agenda):
                _confirm(result)
        if not dry_run:
            result = memory.forget(*ids, **conditions)
    if as_json:
        print_json(result)
    elif not (result.records or result.agenda):
        say("Nothing matches.")
    else:
        say(f"{'Would forget' if dry_run else 'Forgot'} {_amount(result)}.")


def _completed(memory: "Memory", id: str, scope: str | None) -> str:
    with suppress(NotFoundError):  # it may be on the agenda, or forgotten already
        return whole_id(memory, id, scope)
    return id


def _preview(memory: "Memory", result: "Forgotten") -> None:
    from erstwhile.cli.rendering import Printer

    for record in result.preview:
        Printer(memory).brief(record)
    if result.records > len(result.preview):
        say(f"    ... and {result.records - len(result.preview):,} more")
    for text in result.agenda_preview:
        say(f"    on the agenda: {one_line(text, 100)}")


def _confirm(result: "Forgotten") -> None:
    sys.stdout.flush()
    with suppress(click.Abort):
        if click.confirm(f"Forget {_amount(result)}? This cannot be undone", err=True):
            return
    raise ErstwhileError("nothing was forgotten; --yes forgets without asking")


def _amount(result: "Forgotten") -> str:
    from erstwhile.cli.rendering import counted

    return counted(result.records, "record") + (f" and {counted(result.agenda, 'agenda item')}" * bool(result.agenda))
