"""`erstwhile facts`."""

import json
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.common import (
    db_option,
    json_option,
    local_time,
    now_option,
    open_existing,
    open_memory,
    print_json,
    say,
    scope_option,
)
from erstwhile.errors import NotFoundError
from erstwhile.language.display import one_line
from erstwhile.types import Source, State

if TYPE_CHECKING:
    from erstwhile.knowledge.facts import Fact
    from erstwhile.memory import Memory

as_of_option = click.option("--as-of", metavar="TIME", help="What held at this time. A date means the end of that day.")


class ListsByDefault(click.Group):
    """A group that runs its `list` command when none is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)


@click.group("facts", cls=ListsByDefault)
def command() -> None:
    """Set and read keyed values, as they are now or were at any time. Alone, it lists them."""


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@click.option("--typed", is_flag=True, help="Read VALUE as JSON, so that 30 is a number. Default: it is text.")
@click.option("--valid-from", metavar="TIME", help="When it became true. Default: when it was said.")
@click.option("--valid-to", metavar="TIME", help="When it stops being true.")
@click.option("--at", metavar="TIME", help="When it was said. Default: now.")
@click.option("--source", type=click.Choice([source.value for source in Source]), default="operator", show_default=True)
@scope_option
@db_option
@json_option
def set_(key: str, value: str, typed: bool, db: str | None, as_json: bool, **options: Any) -> None:
    """Claim that KEY has VALUE."""
    try:
        parsed = json.loads(value) if typed else value
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"is not JSON: {error}", param_hint="VALUE") from None
    with open_memory(db) as memory:
        fact = memory.facts.set(key, parsed, **options)
        _show(memory, fact, as_json)


@command.command()
@click.argument("key")
@as_of_option
@now_option
@scope_option
@db_option
@json_option
def get(key: str, db: str | None, as_json: bool, **options: Any) -> None:
    """Show the value of KEY, and any weaker claims against it."""
    with open_existing(db) as memory:
        fact = memory.facts.get(key, **options)
        if fact is None:
            raise NotFoundError("key", f"{key!r:.80} has no value" + (" at that time" if options["as_of"] else ""))
        _show(memory, fact, as_json)


@command.command()
@click.argument("key")
@now_option
@scope_option
@db_option
@json_option
def history(key: str, db: str | None, as_json: bool, **options: Any) -> None:
    """Show every value claimed for KEY, in the order that they held."""
    with open_existing(db) as memory:
        _show(memory, memory.facts.history(key, **options), as_json)


@command.command("list")
@as_of_option
@now_option
@scope_option
@db_option
@json_option
def list_(db: str | None, as_json: bool, **options: Any) -> None:
    """Show every key's value, with its scope."""
    with open_existing(db) as memory:
        _show(memory, memory.facts.all(**options), as_json)


def _show(memory: "Memory", result: "Fact | list[Fact]", as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    if not result:
        say("No facts. `erstwhile facts set KEY VALUE` adds one.", err=True)
    facts = result if isinstance(result, list) else [result]
    root = "the root" if len({one.scope for fact in facts for one in (fact, *fact.disputes)}) > 1 else ""
    for fact in facts:
        say(_line(memory, fact, root))
        for loser in fact.disputes:
            say("  " + _line(memory, loser, root))


def _line(memory: "Memory", fact: "Fact", root: str) -> str:
    value = fact.value if isinstance(fact.value, str) else json.dumps(fact.value, ensure_ascii=False)
    span = f"from {local_time(memory, fact.valid_from)}"
    span += f" to {local_time(memory, fact.valid_to)}" if fact.valid_to else ""
    place = one_line(fact.scope or root, 200)
    labels = [fact.source, span, place and f"in {place}", None if fact.state == State.CURRENT else fact.state]
    return f"{one_line(fact.key, 200)} = {one_line(value, 2_000)}  ({', '.join(filter(None, labels))})"
