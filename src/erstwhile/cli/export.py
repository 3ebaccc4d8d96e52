"""`erstwhile export`."""

import io
import sys
from typing import Any

import click

from erstwhile.cli.arguments import where_option
from erstwhile.cli.common import db_option, json_option, open_memory, print_json, progress_bar, say


@click.command("export")
@click.argument("path", required=False)
@click.option("--output", "-o", metavar="PATH", help="Another way to give PATH.")
@click.option("--format", type=click.Choice(["jsonl", "markdown"]), help="Default: markdown for a .md, else jsonl.")
@click.option("--scope", metavar="PATH", help="Only what is in this scope or under it.")
@where_option
@click.option("--force", is_flag=True, help="Replace PATH even if it is not an export, or there is nothing to export.")
@db_option
@json_option
def command(
    path: str | None,
    output: str | None,
    format: str | None,
    scope: str | None,
    where: dict[str, Any] | None,
    force: bool,
    db: str | None,
    as_json: bool,
) -> None:
    """Write the store to PATH, or to standard output.

    JSON Lines holds everything: `erstwhile ingest` rebuilds the store from it, or merges it into another. Markdown is
    for reading.
    """
    from erstwhile.cli.rendering import counted
    from erstwhile.upkeep.export import export, export_to
    from erstwhile.upkeep.files import require_store

    if path and output:
        raise click.UsageError("give PATH or --output, not both")
    path = output if path is None else path
    require_store(db)
    with open_memory(db) as memory:
        if path is None or path in ("-", "/dev/stdout"):
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="\n")
            export_to(memory.engine, sys.stdout, format=format or "jsonl", scope=scope, where=where)
            return
        with progress_bar("Exporting") as bar:
            result = export(memory.engine, path, format=format, scope=scope, where=where, overwrite=force, progress=bar)
    if as_json:
        print_json(result)
    else:
        say(f"Exported {counted(result.records, 'record')} to {result.path}")
