"""`erstwhile bench run` and `erstwhile bench report`."""

from collections.abc import Callable
from pathlib import Path

import click

from erstwhile.bench import configs
from erstwhile.bench.metrics import MAX_DEPTH
from erstwhile.bench.own.finding import Found
from erstwhile.bench.scoring import score
from erstwhile.bench.tables import tables
from erstwhile.cli.bench_common import CONFIG_HELP, FILE, print_table, takes_exams
from erstwhile.cli.common import json_option, print_json, progress_bar, say

config_option = click.option("--config", default="default", metavar="CONFIG", help=CONFIG_HELP)
deep_option = click.option("--deep", is_flag=True, help="Have the reader read more candidates.")


@click.command()
@takes_exams
@config_option
@deep_option
@click.option("-k", type=click.IntRange(1, MAX_DEPTH), default=10, show_default=True, help="Hits that count.")
@click.option("--baselines/--no-baselines", default=True, help="Whether to score BM25 and vectors alone too.")
@click.option("--each-path", is_flag=True, help="Also each path alone, their oracle, and regret against it.")
@json_option
def command(
    exams: Callable[[], Found], config: str, deep: bool, k: int, baselines: bool, each_path: bool, as_json: bool
) -> None:
    """Score recall on exams, by family, beside BM25 and vectors alone.

    PATHS are LoCoMo, REALTALK or LongMemEval files, exam folders, folders of those, or your own sealed exam.
    """
    tested = _config(config, deep)
    papers, notices = exams()
    with progress_bar("Scoring") as progress:
        results = score(papers, tested, k=k, baselines=baselines, each_path=each_path, progress=progress)
    if as_json:
        return print_json({"sets": results, "notices": notices})
    for scored in results:
        say(f"== {scored.set}: {scored.tested} ==\n")
        for table in tables(scored):
            print_table(*table)
            say("")
    for notice in notices:
        say(notice)


@click.command()
@takes_exams
@config_option
@deep_option
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True, help="The file to write.")
@json_option
def report(exams: Callable[[], Found], config: str, deep: bool, output: Path, as_json: bool) -> None:
    """Write one HTML page with the scores, plots and every miss."""
    from erstwhile.bench.report import write_report

    tested = _config(config, deep)
    papers, notices = exams()
    with progress_bar("Scoring") as progress:
        results = write_report(output, papers, tested, notices, progress)
    if as_json:
        return print_json({"report": output, "sets": results, "notices": notices})
    for scored in results:
        say(f"== {scored.set}: {scored.tested} ==\n")
        print_table(*next(tables(scored)))
        say("")
    for line in (*notices, f"Wrote {output}. It quotes the records that were missed."):
        say(line)


def _config(text: str, deep: bool) -> configs.Config:
    return configs.parse(f"deep {text}".removesuffix(" default") if deep else text)
