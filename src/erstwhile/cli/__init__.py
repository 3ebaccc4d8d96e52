"""The command line. Each command is `command` in the module of its name, imported only when it is run."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from erstwhile import __version__
from erstwhile.errors import ErstwhileError, InputError, NotFoundError
from erstwhile.language.display import printable

COMMANDS = (
    *("remember", "ingest", "recall", "ask", "show", "sessions", "blame", "rules", "profile"),
    *("facts", "consolidate", "links", "retire", "restore"),
    *("intend", "priority", "handover", "forget", "export", "backup", "copy", "doctor"),
    *("setup", "hook", "mcp", "trace", "serve", "bench"),
)


class _Commands(click.Group):
    """Exit status: 0 done, 1 failed, 2 misused."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"erstwhile.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ErstwhileError as error:
            failure = click.ClickException(printable(str(error)))
            misused = isinstance(error, InputError) and not isinstance(error, NotFoundError)
            failure.exit_code = 2 if misused else 1  # type: ignore[misc]
            raise failure from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="erstwhile")
def command_line() -> None:
    """Long-term memory for AI agents: what was said, word for word, and whether it is still true."""
    # Ranking multiplies small matrices, which a pool of threads only slows.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
