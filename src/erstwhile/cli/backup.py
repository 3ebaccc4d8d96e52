"""`erstwhile backup`."""

import click

from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say


@click.command("backup")
@click.argument("path")
@click.option("--restore", is_flag=True, help="Put the backup at PATH in the store's place, and keep the store aside.")
@click.option("--force", is_flag=True, help="Replace PATH if it exists.")
@db_option
@json_option
def command(path: str, restore: bool, force: bool, db: str | None, as_json: bool) -> None:
    """Write the store as it stands to the file PATH, while others go on using it.

    The backup is itself a store: open it with --db, or bring it back with --restore. Never copy it over the store.
    """
    from erstwhile.cli.rendering import counted
    from erstwhile.upkeep import copying, restoring

    result: copying.Copied | restoring.Restored
    if restore:
        with progress_bar("Restoring") as bar:
            result = restoring.restore(path, db, progress=bar)
        kept = f"; the store as it was is in {result.kept}" if result.kept else ""
        told = f"Restored {counted(result.records, 'record')} to {result.target}{kept}"
    else:
        with progress_bar("Backing up") as bar:
            result = copying.backup(db, path, overwrite=force, progress=bar)
        told = f"Backed up {counted(result.records, 'record')} to {result.target}"
    if as_json:
        print_json(result)
    else:
        say(told)
