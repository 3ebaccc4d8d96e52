"""`erstwhile remember`."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.arguments import text_or_stdin, whole_id
from erstwhile.cli.common import db_option, json_option, open_memory, print_json, say, scope_option, source_option
from erstwhile.errors import InputError, NotFoundError
from erstwhile.language.secrets import MASK
from erstwhile.types import Kind, to_micros

if TYPE_CHECKING:
    from erstwhile.memory import Memory


@click.command("remember")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--at", metavar="TIME", help="When it was said. Default: now.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--session", metavar="NAME", help="The conversation that it belongs to.")
@source_option
@click.option("--kind", metavar="KIND", default="note", help=f"One of {', '.join(Kind)}. Default: note.")
@scope_option
@click.option("--ref", metavar="TEXT", help="Your own id for it.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A record that it replaces. May be repeated.")
@click.option("--caused-by", metavar="ID", multiple=True, help="A record that tells of its cause. May be repeated.")
@click.option("--ttl", metavar="DURATION", help="How long it counts as current, such as 7d.")
@click.option("--meta", metavar="JSON", help="An object to keep with it.")
@click.option("--wait/--no-wait", default=True, help="--no-wait: load no model; the vectors follow later.")
@db_option
@json_option
def command(words: tuple[str, ...], meta: str | None, db: str | None, as_json: bool, **fields: Any) -> None:
    """Store TEXT word for word, with secrets masked. A TEXT of - is read from standard input."""
    text = text_or_stdin(words)
    with open_memory(db) as memory:
        for link in ("supersedes", "caused_by"):
            fields[link] = [_target(memory, name, fields["scope"], link) for name in fields[link]]
        began = memory.engine.now()
        record = memory.remember(text, meta=_parsed(meta), origin="command line", **fields)
        disputed = [memory.get(id, scope=fields["scope"]) for id in record.disputes]
    if as_json:
        print_json(record)
    else:
        say(f"{'Remembered' if to_micros(record.recorded_at) >= began else 'Already remembered'} as {record.id}")
        if record.text.count(MASK) > text.count(MASK):
            say("note: something that looked like a secret was masked", err=True)
    for other in disputed:
        if other and other.source.authority > record.source.authority:
            say(
                f"note: {other.id} was not replaced, only disputed, since {other.source} outranks {record.source}; "
                f"to replace it, give --supersedes {other.id} --source {other.source}",
                err=True,
            )


def _target(memory: "Memory", name: str, scope: str | None, field: str) -> str:
    with suppress(NotFoundError):  # it may be a `ref`
        return whole_id(memory, name, scope, field)
    return name


def _parsed(meta: str | None) -> Any:
    try:
        return None if meta is None else json.loads(meta)
    except (ValueError, RecursionError) as error:
        raise InputError("meta", f'expected a JSON object such as {{"ticket": 7}}: {error}') from None
