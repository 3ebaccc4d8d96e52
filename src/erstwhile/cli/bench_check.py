"""`erstwhile bench self-check` and `erstwhile bench generate`."""

from pathlib import Path

import click

from erstwhile.bench import selfcheck, stress
from erstwhile.bench.tables import figure
from erstwhile.cli import bench_common as shared
from erstwhile.cli.common import json_option, print_json, say

_CHECKED_MESSAGES, _CHECKED_PER_FAMILY = 280, 10


@click.command()
@shared.seed_option
@shared.keep_option
@json_option
def self_check(seed: int, keep: Path | None, as_json: bool) -> None:
    """Plant faults, and fail unless each metric notices."""
    with shared.store_folder(keep) as folder:
        checks = selfcheck.self_check(stress.generate(_CHECKED_MESSAGES, seed, _CHECKED_PER_FAMILY), folder, seed)
    missed = sum(not check.passed for check in checks)
    if as_json:
        print_json({"passed": not missed, "checks": checks})
    else:
        rows = [(c.fault, c.metric, figure(c.sound), figure(c.faulty), "ok" if c.passed else "MISSED") for c in checks]
        shared.print_table(("fault", "metric", "sound", "faulty", ""), rows, labels=2)
        say(f"\n{missed} of {len(checks)} checks failed." if missed else "\nEvery planted fault was noticed.")
    click.get_current_context().exit(1 if missed else 0)


@click.command()
@click.argument("folder", type=shared.FOLDER)
@click.option("--size", type=click.IntRange(stress.SMALLEST), default=10_000, show_default=True, help="Messages.")
@click.option(
    "--per-family",
    type=click.IntRange(1),
    default=25,
    show_default=True,
    help="Most questions a family; no_answer gets double.",
)
@shared.seed_option
@json_option
def generate(folder: Path, size: int, per_family: int, seed: int, as_json: bool) -> None:
    """Write a templated stress exam of any size, with hard negatives."""
    exam = stress.generate(size, seed, per_family)
    stress.write_exam(exam, folder)
    if as_json:
        return print_json({"folder": folder, "messages": size, "questions": len(exam.questions), "templated": True})
    say(f"Wrote {size:,} templated messages and {len(exam.questions)} questions to {folder}.")
