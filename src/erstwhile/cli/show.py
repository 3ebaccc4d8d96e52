"""`erstwhile show`."""

import json
from typing import TYPE_CHECKING

import click

from erstwhile.cli.arguments import whole_id
from erstwhile.cli.common import (
    db_option,
    json_option,
    local_time,
    now_option,
    open_existing,
    print_json,
    say,
    scope_option,
)
from erstwhile.errors import NotFoundError
from erstwhile.language.display import one_line
from erstwhile.types import Record, plain

if TYPE_CHECKING:
    from erstwhile.memory import Memory


@click.command("show")
@click.argument("id")
@click.option("-C", "--around", type=click.IntRange(0, 1_000), default=0, metavar="N", help="Show N turns either side.")
@now_option
@scope_option
@db_option
@json_option
def command(id: str, around: int, now: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
    """Show the whole record ID, with its chain of versions and its causes. The start of an id will do."""
    from erstwhile.cli.rendering import Printer
    from erstwhile.knowledge.causes import causes_of

    with open_existing(db) as memory:
        id = whole_id(memory, id, scope)
        turns = memory.around(id, before=around, after=around, scope=scope, now=now)
        record = next(turn for turn in turns if turn.id == id)
        if now and memory.engine.instant("at", record.at) > memory.engine.instant("now", now):
            raise NotFoundError("id", f"{id} had not been said by {now}")
        versions = memory.links.versions(id, scope=scope, now=now)
        causes = [tie.record for tie in causes_of(memory.engine, id, scope=scope, now=now)]
        if as_json:
            print_json(plain(record) | {"versions": versions, "causes": causes} | ({"around": turns} if around else {}))
            return
        printer = Printer(memory, scope=scope)
        click.echo(printer.heading(record))
        printer.body(record.text)
        printer.standing(record)
        click.echo()
        _details(memory, record)
        for title, listed in (("Versions, oldest first", versions), ("Caused by", causes), ("In its session", turns)):
            if any(other.id != id for other in listed):
                click.echo(f"\n{title}:")
                for other in listed:
                    printer.brief(other, ">" if other.id == id else " ")


def _details(memory: "Memory", record: Record) -> None:
    instants = {"recorded": record.recorded_at, "holds from": record.valid_from, "holds until": record.valid_to}
    details = {
        **{"state": record.state, "kind": record.kind, "session": record.session, "ref": record.ref},
        **{"origin": record.origin, "meta": record.meta and json.dumps(record.meta, ensure_ascii=False)},
        **{name: instant and local_time(memory, instant) for name, instant in instants.items()},
    }
    for name, value in details.items():
        if value:
            say(f"{name:<12}{one_line(str(value), 2_000)}")
