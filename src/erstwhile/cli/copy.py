"""`erstwhile copy`."""

import click

from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say


@click.command("copy")
@click.argument("stores", nargs=-1, required=True, metavar="[FROM] TO")
@db_option
@json_option
def command(stores: tuple[str, ...], db: str | None, as_json: bool) -> None:
    """Copy the store FROM into the new or empty store TO, and verify it.

    Each is a file or a postgresql:// URL. The vectors go too, so nothing is encoded again. FROM defaults to --db.
    """
    from erstwhile.cli.rendering import counted
    from erstwhile.upkeep.copying import copy

    if len(stores) + (db is not None) > 2:
        raise click.UsageError("name two stores: FROM and TO, or --db and TO")
    with progress_bar("Copying") as bar:
        result = copy(stores[0] if len(stores) == 2 else db, stores[-1], progress=bar)
    if as_json:
        print_json(result)
    else:
        say(f"Copied and verified {counted(result.records, 'record')} from {result.source} to {result.target}")
