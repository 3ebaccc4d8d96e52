"""`erstwhile bench compare`, `ablate`, `register` and `verdict`."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import click

from erstwhile import features
from erstwhile.bench import comparing, configs, metrics
from erstwhile.bench.own import registration, sealing
from erstwhile.bench.own.finding import Found
from erstwhile.bench.tables import figure
from erstwhile.cli import bench_common as shared
from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say

_ABLATED = ("recall@10", "hit@1", "stale_error", "false_finds")


@click.command()
@shared.takes_exams
@shared.baseline_option
@shared.candidate_option
@shared.metric_option
@json_option
def compare(exams: Callable[[], Found], baseline: str, candidate: str, metric: str, as_json: bool) -> None:
    """Compare two configurations on the same questions."""
    experiment = configs.parse(baseline), configs.parse(candidate), metrics.metric(metric)
    papers, notices = exams()
    with progress_bar("Comparing") as progress:
        comparisons = comparing.compare(papers, *experiment, progress)
    if as_json:
        return print_json({"comparisons": comparisons, "notices": notices})
    for comparison in comparisons:
        shared.print_comparison(comparison)
    for notice in notices:
        say(notice)


@click.command()
@shared.takes_exams
@shared.baseline_option
@click.option("--only", metavar="NAMES", help="These features, with commas between. Default: all.")
@click.option("--metric", "wanted", multiple=True, default=_ABLATED, metavar="NAME", help=shared.METRIC_HELP)
@json_option
def ablate(exams: Callable[[], Found], baseline: str, only: str | None, wanted: Sequence[str], as_json: bool) -> None:
    """Switch each feature off in turn, to see what it earns."""
    chosen = features.names("--only", only or features.FEATURES, features.FEATURES)
    names, measured = [name for name in features.FEATURES if name in chosen], list(map(metrics.metric, wanted))
    papers, notices = exams()
    with progress_bar("Ablating") as progress:
        ablations = comparing.ablate(papers, names, measured, progress, configs.parse(baseline))
    if as_json:
        return print_json({"ablations": ablations, "notices": notices})
    for title, group in groupby(ablations, key=lambda ablation: ablation.set):
        say(f"== {title} ==")
        _print_ablations(list(group), wanted)
    for line in ("Gain from switching off: negative means that the feature helps. * is a clear difference.", *notices):
        say(line)


@click.command()
@click.argument("exam", type=shared.FOLDER)
@shared.baseline_option
@shared.candidate_option
@shared.metric_option
@click.option("--rule", default="better", show_default=True, help=f"What passes: {registration.RULES}.")
@json_option
def register(exam: Path, baseline: str, candidate: str, metric: str, rule: str, as_json: bool) -> None:
    """Fix an experiment on a sealed exam under a hash, before running it."""
    path = registration.register(exam, baseline, candidate, metric, rule)
    return print_json({"plan": path}) if as_json else say(str(path))


@click.command()
@click.argument("plan", type=shared.FILE)
@shared.keep_option
@db_option
@json_option
def verdict(plan: Path, keep: Path | None, db: str | None, as_json: bool) -> None:
    """Run a registered experiment. The exit status is 1 unless its rule passes."""
    with shared.store_folder(keep) as folder, progress_bar("Comparing") as progress:
        ruling = registration.run(plan, db, folder, progress)
    if as_json:
        print_json(ruling)
    else:
        shared.print_comparison(ruling.comparison)
        say(f"{'PASS' if ruling.passed else 'FAIL'} by the rule '{ruling.rule}' of plan {ruling.hash[:16]}.")
        say(sealing.run_notice(ruling.run))
    click.get_current_context().exit(0 if ruling.passed else 1)


def _print_ablations(ablations: Sequence[comparing.Ablation], wanted: Sequence[str]) -> None:
    active = [ablation for ablation in ablations if ablation.changed]
    shown = [name for name in wanted if any(name in ablation.differences for ablation in active)]
    rows = [
        [
            *(ablation.feature, str(ablation.changed), *(_gain(ablation.differences.get(name)) for name in shown)),
            *(figure(change, signed=True) for change in (ablation.context or {}).values()),
        ]
        for ablation in active
    ]
    if rows:
        shared.print_table(["off", "changed", *shown, *(active[0].context or ())], rows)
    if idle := [ablation.feature for ablation in ablations if not ablation.changed]:
        say(f"Changed no answer here: {', '.join(idle)}")
    say("")


def _gain(found: comparing.Difference | None) -> str:
    return figure(found.gain if found else None, signed=True) + ("*" if found and found.outcome != "unclear" else " ")
