"""`erstwhile bench replay` and `erstwhile bench tally`."""

from pathlib import Path
from shlex import quote

import click

from erstwhile.bench import configs
from erstwhile.bench.own.writing import configured_llm
from erstwhile.bench.shadow import judging
from erstwhile.bench.shadow import replay as replaying
from erstwhile.bench.tables import figure
from erstwhile.cli import bench_common as shared
from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say, scope_option

_KIND_HELP = "Logged recalls, logged turns, or your stored messages taken as prompts."


@click.command()
@shared.baseline_option
@shared.candidate_option
@click.option("--kind", type=click.Choice(replaying.KINDS), default="recall", show_default=True, help=_KIND_HELP)
@click.option(
    "--last", type=click.IntRange(1), default=200, show_default=True, help="How many of the latest to replay."
)
@click.option("--judge", "folder", type=shared.FOLDER, metavar="DIR", help="Write a blind judging sheet here.")
@scope_option
@db_option
@json_option
def replay(
    baseline: str,
    candidate: str,
    kind: str,
    last: int,
    folder: Path | None,
    scope: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Run your real queries through two configurations, as the store stood then."""
    tried = configs.parse(baseline), configs.parse(candidate)
    if folder:
        judging.refuse_overwrite(folder)
    with progress_bar("Replaying") as progress:
        result = replaying.replay(db, *tried, kind=kind, scope=scope, most=last, progress=progress)
    lines = judging.write_sheet(folder, result) if folder else 0
    if as_json:
        return print_json(result)
    say(f"{result.queries} queries, {result.differing} answered differently.")
    say(f"Overlap {figure(result.overlap)}, same first hit {figure(result.same_first)}.\n")
    rows = [(side.config, figure(side.items_per_query), figure(side.used_kept)) for side in result.sides]
    shared.print_table(("configuration", "items a query", f"kept of {result.used} used"), rows)
    if folder and lines:
        say(f'\nFill in "answer" on the {lines} lines of {folder / judging.SHEET}:')
        say(f"  {judging.INSTRUCTIONS['recall' if kind == 'recall' else 'context']}")
        say(f"Then: erstwhile bench tally {quote(str(folder))}   (with --llm, the language model fills them in)")
    elif folder:
        say("\nThere is nothing to judge.")


@click.command()
@click.argument("folder", type=shared.FOLDER)
@shared.llm_option
@json_option
def tally(folder: Path, llm: bool, as_json: bool) -> None:
    """Unblind a judging sheet that `replay --judge` wrote."""
    if llm:
        with progress_bar("Judging") as progress:
            judging.judge(folder, configured_llm(), progress)
    result = judging.tally(folder)
    if as_json:
        return print_json(result)
    say(f"{result.candidate} against {result.baseline}: {result.judged} lines judged, {result.blank} blank.")
    shared.print_differences("measure", result.differences)
