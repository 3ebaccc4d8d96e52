"""`erstwhile backup`."""

import click

from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say


@click.command("backup")
@click.argument("path")
@click.option("--force", is_flag=True, help="Replace PATH if it exists.")
@db_option
@json_option
def command(path: str, force: bool, db: str | None, as_json: bool) -> None:
    """Write the store as it stands to the file PATH, while others go on using it.

    The backup is itself a store: open it with --db, or bring it back with `erstwhile copy`.
    """
    from erstwhile.cli.rendering import counted
    from erstwhile.upkeep.copying import backup

    with progress_bar("Backing up") as bar:
        result = backup(db, path, overwrite=force, progress=bar)
    if as_json:
        print_json(result)
    else:
        say(f"Backed up {counted(result.records, 'record')} to {result.target}")
