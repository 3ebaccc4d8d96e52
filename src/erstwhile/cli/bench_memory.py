"""`erstwhile bench memory`: the suites for facts and intentions, and what became of a store's handovers."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import db_option, json_option, open_memory, print_json, say, scope_option
from erstwhile.language.fields import scope_path
from erstwhile.settings import default_location

if TYPE_CHECKING:
    from erstwhile.agenda.follow_up import FollowUp
    from erstwhile.bench.memory import Suite


@click.command("memory")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the first schedule.")
@click.option("--schedules", type=click.IntRange(1, 1_000), default=5, show_default=True, help="How many to run.")
@scope_option
@db_option
@json_option
def command(seed: int, schedules: int, scope: str | None, db: str | None, as_json: bool) -> None:
    """Examine facts and intentions beside naive engines, and a store's handovers.

    The suites run on scratch stores; yours is only read. Fails if erstwhile scores under 1.00 on any metric.
    """
    from erstwhile.bench.memory import run_facts, run_intentions

    live = _live(db, scope)
    suites = [run_facts(seed, schedules), run_intentions(seed, schedules)]
    if as_json:
        print_json({"seed": seed, "schedules": schedules, "suites": suites, "live": live})
    else:
        for suite in suites:
            _table(suite)
        say(_in_words(live) if live else "There is no store yet, so there are no handovers to report on.")
    if missed := [metric for suite in suites for metric in suite.missed]:
        raise click.ClickException(f"erstwhile is under 1.00 on: {', '.join(missed)}")


def _live(db: str | None, scope: str | None) -> "FollowUp | None":
    from erstwhile.agenda.follow_up import follow_up

    location = db or default_location()
    if "://" not in location and not Path(location).expanduser().exists():
        return None
    with open_memory(location) as memory:
        return follow_up(memory.engine, scope_path(scope))


def _table(suite: "Suite") -> None:
    say(f"{suite.name.capitalize():18}{'checks':>7}" + "".join(f"{engine:>13}" for engine in suite.scores))
    for metric, count in suite.checks.items():
        # Rounded down, so that 1.00 is shown only for a perfect score.
        cells = "".join(f"{int(scores[metric] * 100) / 100:13.2f}" for scores in suite.scores.values())
        say(f"  {metric:16}{count:7}{cells}")
    if suite.toothless:
        say(f"  No naive engine failed: {', '.join(suite.toothless)}. Run more schedules.")
    say("")


def _in_words(live: "FollowUp") -> str:
    return (
        f"Open items acted on within 12 hours of a handover: {live.acted_on} of {live.inherited}"
        f" ({live.undecided} more are too recent to say).\nFinished items reopened: {live.reopened} of {live.finished}."
    )
