"""`erstwhile consolidate`."""

import click

from erstwhile.cli.common import db_option, json_option, open_existing, print_json, progress_bar, say


@click.command("consolidate")
@click.option(
    "--budget", type=int, metavar="PAIRS", help="Judge at most this many. Default: the new ones, 40 to 5,000."
)
@click.option(
    "--now", metavar="TIME", help="Retire the beliefs that have lapsed by this instant. Default: the present."
)
@db_option
@json_option
def command(budget: int | None, now: str | None, db: str | None, as_json: bool) -> None:
    """Notice what new records replace or explain, and retire lapsed beliefs. Safe to stop and to run again."""
    with open_existing(db) as memory, progress_bar("Consolidating") as progress:
        report = memory.consolidate(budget=budget, now=now, progress=progress)
    if as_json:
        print_json(report)
        return
    say(f"Records examined: {report.examined:,}, in {report.seconds:.1f} s")
    if report.passed_over:
        say(f"The backlog was large, so {report.passed_over:,} of the least likely claims were passed over.")
    say(f"Pairs: {report.qualifying:,} qualifying, {report.probed:,} probed, {report.left:,} left")
    say(f"Links noticed: {report.superseded:,} superseded, {report.disputed:,} disputed, {report.causes:,} causal")
    say(f"Beliefs: {report.claims:,} inferred, {report.retired:,} retired")
    if report.superseded or report.disputed or report.causes:
        say("`erstwhile links` shows the links, and can undo one.")
    if report.left:
        say(f"`erstwhile consolidate --budget {report.left}` judges the pairs that are left.")
    for notice in report.notices:
        say(f"Note: {notice}", err=True)
