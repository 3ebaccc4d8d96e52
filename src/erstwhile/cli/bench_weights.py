"""`erstwhile bench weights`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from erstwhile.cli.common import say

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=_FOLDER, required=True, help="The folder to write to.")
@click.option("--keep", type=_FOLDER, help="Keep the exams' stores here, and reuse them.")
@click.option("--folds", type=click.IntRange(3, 20), default=5, show_default=True, help="Folds of whole exams.")
@click.option("--apart", is_flag=True, help="Make each kind of exam a fold, to see what transfers between kinds.")
@click.option("--afresh", is_flag=True, help="Do not find anchors with the shipped weights, as after adding a signal.")
def command(paths: tuple[Path, ...], output: Path, keep: Path | None, folds: int, apart: bool, afresh: bool) -> None:
    """Fit all ranking and verdict weights from nothing, on many exams.

    Writes weights.npz, fitted on them all, and for each exam a file fitted without it. So
    `erstwhile bench PATHS --config weights=OUTPUT` gives cross-validated figures.
    """
    from erstwhile.bench.exams import load_all
    from erstwhile.bench.fitting import shipped
    from erstwhile.models import Models
    from erstwhile.recall.weights import SHIPPED, load
    from erstwhile.settings import Settings

    exams = list(load_all(paths))
    fold_of = shipped.assign_folds(exams, None if apart else folds)
    report = partial(say, err=True)
    with ExitStack() as stack:
        report(f"asking the questions of {len(exams)} exams")
        folder = keep or Path(stack.enter_context(TemporaryDirectory()))
        examples = shipped.gather(exams, folder, None if afresh else load(SHIPPED))
    fitted = shipped.fit_all(examples, fold_of, Models(Settings()).encoder().fingerprint, report)
    output.mkdir(parents=True, exist_ok=True)
    for name, weights in (fitted.unseen | {"weights": fitted.weights}).items():
        weights.save(output / f"{name}.npz")
    say(f"Wrote {output / 'weights.npz'} from {len(examples):,} examples.")
