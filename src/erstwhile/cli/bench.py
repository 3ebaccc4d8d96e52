"""`erstwhile bench`: each subcommand is imported only when it is run."""

from importlib import import_module
from pathlib import Path

import click

_HOMES = {
    "run": "bench_run:command",
    "report": "bench_run:report",
    "draft": "bench_exam:draft",
    "reword": "bench_exam:reword",
    "seal": "bench_exam:seal",
    "compare": "bench_compare:compare",
    "ablate": "bench_compare:ablate",
    "register": "bench_compare:register",
    "verdict": "bench_compare:verdict",
    "fit": "bench_exam:fit",
    "replay": "bench_replay:replay",
    "tally": "bench_replay:tally",
    "self-check": "bench_check:self_check",
    "generate": "bench_check:generate",
    "speed": "bench_speed:command",
    "memory": "bench_memory:command",
    "weights": "bench_weights:command",
}


class _Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        module, _, name = _HOMES[cmd_name].partition(":")
        found: click.Command = getattr(import_module(f"erstwhile.cli.{module}"), name)
        return found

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
