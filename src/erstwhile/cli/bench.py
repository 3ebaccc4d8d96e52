"""`erstwhile bench`: each subcommand is imported only when it is run."""

from importlib import import_module
from pathlib import Path

import click

_HOMES = {
    "run": ("bench_run:command", "Score recall on exams, by family, beside BM25 and vectors alone."),
    "report": ("bench_run:report", "Write one HTML page with the scores, plots and every miss."),
    "draft": ("bench_exam:draft", "Sample moments from your store into a worksheet in the folder EXAM."),
    "reword": ("bench_exam:reword", "Have a second writer, who sees only the questions, reword them."),
    "seal": ("bench_exam:seal", "Check the questions in EXAM, split them, and put the key in its own file."),
    "compare": ("bench_compare:compare", "Compare two configurations on the same questions."),
    "ablate": ("bench_compare:ablate", "Switch each feature off in turn, to see what it earns."),
    "register": ("bench_compare:register", "Fix an experiment on a sealed exam under a hash, before running it."),
    "verdict": ("bench_compare:verdict", "Run a registered experiment."),
    "fit": (
        "bench_exam:fit",
        "Refit ranking and verdicts on a sealed exam; adopt what wins on its held-out part.",
    ),
    "replay": ("bench_replay:replay", "Run your real queries through two configurations, as the store stood then."),
    "tally": ("bench_replay:tally", "Unblind a judging sheet that `replay --judge` wrote."),
    "self-check": ("bench_check:self_check", "Plant faults, and fail unless each metric notices."),
    "generate": ("bench_check:generate", "Write a templated stress exam of any size, with hard negatives."),
    "speed": ("bench_speed:command", "Time recall, indexing and consolidation on a large store."),
    "memory": (
        "bench_memory:command",
        "Examine facts and intentions beside naive engines, and a store's handovers.",
    ),
    "weights": ("bench_weights:command", "Fit all ranking and verdict weights from nothing, on many exams."),
}
"""Each one's place, and the first line of its help, so that listing them imports none."""


class _Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        module, _, name = _HOMES[cmd_name][0].partition(":")
        found: click.Command = getattr(import_module(f"erstwhile.cli.{module}"), name)
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _HOMES.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*_HOMES, *ctx.help_option_names) and _starts_a_run(args[0]):
            args = ["run", *args]
        return super().parse_args(ctx, args)


def _starts_a_run(word: str) -> bool:
    """An option or a path, as against a mistyped subcommand."""
    return not word.replace("-", "").isalpha() or word.startswith("-") or Path(word).exists()


@click.group(cls=_Subcommands)
def command() -> None:
    """Measure recall, on public benchmarks or on your own history.

    `erstwhile bench PATH...` is short for `erstwhile bench run PATH...`.
    """
