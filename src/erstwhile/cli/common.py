"""Options and output that the commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from erstwhile.language.display import printable
from erstwhile.language.instants import zoned_time
from erstwhile.types import Progress, Source, plain

if TYPE_CHECKING:
    from erstwhile.memory import Memory

db_option = click.option("--db", metavar="PATH|URL", help="The store. Default: ERSTWHILE_DB, else your data folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
scope_option = click.option("--scope", metavar="PATH", help="A scope such as ada/bakery. Default: the root.")
now_option = click.option("--now", metavar="TIME", help="Act as if it were this instant.")
source_option = click.option(
    "--source",
    type=click.Choice([source.value for source in Source], case_sensitive=False),
    default=lambda: Source.OPERATOR.value if sys.stdin and sys.stdin.isatty() else Source.AGENT.value,
    help="On whose authority. Default: operator if standard input is a terminal, else agent.",
)


def open_memory(db: str | None) -> "Memory":
    """The store that `--db` names, made if there is none."""
    from erstwhile.memory import Memory

    return Memory(db)


def open_existing(db: str | None) -> "Memory":
    """The store for a command that adds nothing. A `--db` that names no file is a mistake; a first run is not."""
    from erstwhile.upkeep.files import require_store

    if db is not None:
        require_store(db)
    return open_memory(db)


def print_json(result: object) -> None:
    """Print a result under its own field names."""
    click.echo(json.dumps(plain(result), indent=2))


def say(text: str, *, err: bool = False) -> None:
    """Print a line that may hold stored text."""
    click.echo(printable(text), err=err)


def local_time(memory: "Memory", instant: datetime) -> str:
    """An instant in the configured zone, which it names."""
    return zoned_time(instant, memory.engine.settings.zone)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal, for the length of the block."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.TextColumn(title, markup=False), progress.BarColumn(), progress.MofNCompleteColumn()
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
