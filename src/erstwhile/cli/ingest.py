"""`erstwhile ingest`"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import db_option, json_option, open_memory, print_json, progress_bar, say
from erstwhile.errors import FormatError, ModelError
from erstwhile.types import Progress, plain

if TYPE_CHECKING:
    from erstwhile.ingest.importer import Imported
    from erstwhile.memory import Memory

_MOST_SHOWN = 20


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--scope", metavar="PATH", help="Put everything in this scope. Default: each history's own project.")
@click.option("--shared", is_flag=True, help="Put it in the root, which every project and user sees.")
@click.option("--dry-run", is_flag=True, help="Show what would be added or deleted, and change nothing.")
@click.option("--revive", is_flag=True, help="Also take in the records that were forgotten.")
@click.option("--watch", "follow", is_flag=True, help="Go on importing as the files change, until interrupted.")
@click.option("--interval", type=click.FloatRange(0.05, 86_400), default=1.0, help="Seconds between looks. Default: 1.")
@click.option("--wait/--no-wait", default=True, help="--no-wait: stop once it is keyword-searchable; vectors follow.")
@click.option("--yes", "-y", is_flag=True, help="With no PATH: import what is found without asking.")
@db_option
@json_option
def command(
    paths: tuple[str, ...],
    scope: str | None,
    shared: bool,
    dry_run: bool,
    revive: bool,
    follow: bool,
    interval: float,
    wait: bool,
    yes: bool,
    db: str | None,
    as_json: bool,
) -> None:
    """Import histories and documents: files, folders or zips.

    With no PATH, find the histories of Claude Code, Codex, Gemini CLI, Cursor, Copilot, OpenCode and Cline on this
    machine, and ask. Importing again adds only what is new, and a document that is gone from a folder is no longer in
    force.
    """
    from erstwhile.ingest import watch
    from erstwhile.ingest.importer import Imported, resolved, target
    from erstwhile.language.fields import scope_path

    if follow and dry_run:
        raise click.UsageError("--watch and --dry-run cannot be combined")
    if shared and scope:
        raise click.UsageError("--shared and --scope cannot be combined")
    from erstwhile.knowledge import unread

    scope_path(scope)
    roots = [resolved(path) for path in paths] or _discovered(ask=not (yes or dry_run), err=as_json)
    if not roots:
        if as_json:
            print_json(Imported())
        return
    seen = watch.stamps(roots) if follow else {}
    with open_memory(db) as memory:
        result = _import(memory, roots, scope, shared=shared, dry_run=dry_run, revive=revive)
        if wait and not dry_run:
            _encode(memory, result)
            unread.catch_up(memory.engine, unread.MANY)
        _report(result, dry_run=dry_run, as_json=as_json, one_line=follow)
        if follow:
            say("Watching for changes; Ctrl-C stops.", err=True)
            scope = target(memory.engine, scope, shared=shared)
            with suppress(KeyboardInterrupt):
                for change in watch.watch(memory.engine, roots, seen, scope=scope, wait=wait, interval=interval):
                    if change.added or change.ended or change.problems:
                        _report(change, dry_run=False, as_json=as_json, one_line=True)
        elif result.failed:
            raise SystemExit(1)


def _discovered(*, ask: bool, err: bool) -> list[Path]:
    from erstwhile.ingest.discover import discover
    from erstwhile.ingest.layouts import AGENTS

    histories = discover()
    if not histories:
        say(f"Found no history here of {', '.join(AGENTS)}. Give the path of a file, folder or zip.", err=err)
        return []
    for one in histories:
        size = f"{one.size / 1e6:,.1f} MB"
        say(f"{one.agent:<12} {one.files:>6,} files {size:>11}  to {one.newest:%Y-%m-%d}  {one.path}", err=err)
    try:
        agreed = not ask or click.confirm("Import these?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        say("Nothing was imported. --yes imports without asking.", err=True)
    return [one.path for one in histories] if agreed else []


def _in_megabytes(bar: Progress) -> Progress:
    return lambda done, total: bar(done >> 20, total and max(1, total >> 20))


def _import(memory: "Memory", roots: list[Path], scope: str | None, **asked: bool) -> "Imported":
    """Store everything before encoding any of it, so that it can be searched by keyword meanwhile."""
    from erstwhile.ingest.importer import Import, Imported, ingest

    total = Imported()
    for root in roots:
        try:
            with progress_bar("Reading (MB)") as bar:
                progress = _in_megabytes(bar)
                result = ingest(
                    memory.engine, root, scope=scope, wait=False, progress=progress, deletions=False, **asked
                )
        except FormatError as error:
            result = Imported(problems=[str(error)], failed=1)
        total.absorb(result)
        total.failed += result.failed
        total.deleted += result.deleted
    for root in filter(os.path.isdir, roots):
        Import(memory.engine, memory.engine.scope(scope), dry_run=asked["dry_run"], result=total).end_deleted(root)
    return total


def _encode(memory: "Memory", result: "Imported") -> None:
    from erstwhile.store import passages

    try:
        if passages.unencoded(memory.engine.store, 1):
            memory.engine.encoder()  # a first use draws its own bar while it fetches the model
            with progress_bar("Encoding") as bar:
                memory.catch_up(progress=bar)
    except ModelError as error:
        result.notes.insert(0, f"stored for keyword search only, vectors to follow: {error}")


def _report(result: "Imported", *, dry_run: bool, as_json: bool, one_line: bool) -> None:
    if as_json and one_line:
        click.echo(json.dumps(plain(result)))
    elif as_json:
        print_json(result)
    else:
        for label, lines in (("note", result.notes), ("problem", result.problems)):
            for line in lines[:_MOST_SHOWN]:
                say(f"{label}: {line}", err=True)
            if len(lines) > _MOST_SHOWN:
                say(f"... and {len(lines) - _MOST_SHOWN:,} more {label}s, which --json lists", err=True)
        would = "would be " * dry_run
        deleted = f", {result.deleted:,} {would}deleted" * bool(result.deleted)
        say(f"{result.added:,} {would}added, {result.unchanged:,} unchanged, {result.skipped:,} skipped{deleted}")
