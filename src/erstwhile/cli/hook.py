"""`erstwhile hook`. Only its help comes through here: `__main__` runs a real hook without loading click."""

import click

from erstwhile.agents import hook
from erstwhile.cli.common import db_option


@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@db_option
def command(db: str | None) -> None:
    """Answer one event from Claude Code, Codex or Gemini CLI.

    Reads the event as JSON on standard input, captures it, and prints what the agent should be shown. Always exits
    with 0, within two seconds unless the event is still being written to disk. `erstwhile setup` registers it.
    """
    hook.main(["--db", db] if db else [])
