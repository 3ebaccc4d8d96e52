"""Options and output that the `bench` subcommands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from erstwhile.cli.common import say

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
keep_option = click.option("--keep", type=FOLDER, metavar="DIR", help="Keep the stores here, and reuse them next time.")
seed_option = click.option("--seed", default=0, show_default=True, help="Seed of the random choices.")


@contextmanager
def store_folder(keep: Path | None) -> Iterator[Path]:
    """The folder that `--keep` names, or one that lasts as long as the block."""
    if keep:
        yield keep
        return
    with TemporaryDirectory(prefix="erstwhile-bench-") as scratch:
        yield Path(scratch)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, labels: int = 1) -> None:
    """Aligned columns that are never cut or wrapped. The first `labels` hold text, and the rest figures."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i]) for i, cell in enumerate(line))
        say("  ".join(cells).rstrip())
