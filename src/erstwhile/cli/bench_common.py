"""Options and output that the `bench` subcommands share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from erstwhile.bench import configs, metrics
from erstwhile.bench.comparing import Comparison, Difference
from erstwhile.bench.own.finding import find
from erstwhile.bench.tables import figure
from erstwhile.cli.common import db_option, say

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
keep_option = click.option("--keep", type=FOLDER, metavar="DIR", help="Keep the stores here, and reuse them next time.")
seed_option = click.option("--seed", default=0, show_default=True, help="Seed of the random choices.")
llm_option = click.option("--llm", is_flag=True, help="Have the configured language model fill in the blanks.")
CONFIG_HELP = f"Words from: {configs.FORMS}."
METRIC_HELP = f"One of: {', '.join(metrics.NAMES)}."
baseline_option = click.option("--baseline", default="default", show_default=True, metavar="CONFIG", help=CONFIG_HELP)
candidate_option = click.option("--candidate", required=True, metavar="CONFIG", help="The configuration to try.")
metric_option = click.option("--metric", default="recall@10", show_default=True, metavar="NAME", help=METRIC_HELP)


def takes_exams(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command PATHS and their options. It gets `exams`, and calls that once its other arguments are checked."""

    @paths_argument
    @click.option("--held-out", is_flag=True, help="Use a sealed exam's held-out part. Every such run is counted.")
    @click.option("--first", type=click.IntRange(1), metavar="N", help="Only the first N conversations of each path.")
    @keep_option
    @db_option
    @wraps(function)
    def command(
        paths: tuple[Path, ...], held_out: bool, first: int | None, keep: Path | None, db: str | None, **rest: Any
    ) -> None:
        purpose = click.get_current_context().info_name if held_out else None
        with store_folder(keep) as folder:
            function(exams=lambda: find(paths, db, folder, held_out_for=purpose, most=first), **rest)

    return command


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


def print_differences(label: str, differences: Mapping[str, Difference]) -> None:
    """A candidate against its baseline, a row for each entry."""
    rows = [
        (
            *(name, str(found.count), figure(found.baseline), figure(found.candidate), figure(found.gain, signed=True)),
            *(f"{found.lower:+.3f} to {found.upper:+.3f}", str(found.wins), str(found.losses), found.outcome),
        )
        for name, found in differences.items()
    ]
    print_table((label, "n", "baseline", "candidate", "gain", "95% interval", "wins", "losses", "outcome"), rows)


def print_comparison(comparison: Comparison) -> None:
    """A comparison under its title."""
    say(f"{comparison.set}: {comparison.metric} of {comparison.candidate} against {comparison.baseline}")
    print_differences("family", comparison.families)
    say("")
