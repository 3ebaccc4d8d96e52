"""`erstwhile setup`."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from erstwhile.agents.wiring import Agent, known_agents
from erstwhile.cli.common import db_option, json_option, open_memory, print_json, progress_bar, say
from erstwhile.errors import ErstwhileError, FormatError
from erstwhile.types import Written

if TYPE_CHECKING:
    from erstwhile.agents.setup import Change

_NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "copilot",
    "copilot-chat",
    "copilot-cli",
    "claude-desktop",
)


@click.command("setup")
@click.argument("names", metavar="[AGENT]...", nargs=-1, type=click.Choice(_NAMES))
@db_option
@click.option("--yes", "-y", is_flag=True, help="Make the change without asking.")
@click.option("--dry-run", is_flag=True, help="Show the change and stop.")
@click.option("--remove", is_flag=True, help="Take erstwhile out of the settings and stop capture. The store is kept.")
@click.option(
    "--allow/--no-allow",
    default=None,
    help="Let its hooks and tools run unasked, or not. Default: those that you have not switched off.",
)
@click.option("--import/--no-import", "history", default=None, help="Import the agents' past conversations, or not.")
@json_option
def command(
    names: tuple[str, ...],
    db: str | None,
    yes: bool,
    dry_run: bool,
    remove: bool,
    allow: bool | None,
    history: bool | None,
    as_json: bool,
) -> None:
    """Connect agents to this memory.

    AGENT is claude-code, codex, gemini, opencode, cursor, copilot (or just copilot-chat or copilot-cli) or
    claude-desktop; by default, every one found on this machine.

    Shows the change to their settings and asks before making it.
    """
    from erstwhile.agents import disconnect
    from erstwhile.agents.setup import set_up, store_options

    if as_json and not (yes or dry_run):
        raise click.UsageError("--json cannot ask: add --yes or --dry-run")
    if "copilot" in names:
        both = "copilot-chat", "copilot-cli"
        names += tuple(name for name in both if known_agents()[name].installed) or both
    agents = [agent for name, agent in known_agents().items() if (name in names if names else agent.installed)]
    if not agents and not remove:
        raise ErstwhileError(f"no agent was found on this machine; name one of {', '.join(_NAMES)}")
    removed = [agent for name, agent in known_agents().items() if remove and not dry_run and name in (names or _NAMES)]
    stores = disconnect.stores_of(removed, db)
    options = [] if remove else store_options(db)
    changes = [
        change for agent in agents for change in set_up(agent, options, remove=remove, allow=allow, dry_run=True)
    ]
    if not as_json:
        _show(changes)
    if not dry_run and any(change.diff for change in changes):
        if allow is not False and not (remove or as_json) and any(agent.hooks_file for agent in agents):
            say("With this, erstwhile's hooks and tools run without asking you each time; --no-allow leaves that out.")
        if not (yes or _agreed("Make these changes?")):
            raise ErstwhileError("nothing was changed; --yes makes the change without asking")
        changes = [change for agent in agents for change in set_up(agent, options, remove=remove, allow=allow)]
    for location in stores:
        disconnect.stop_capture(location, removed)
    if as_json:
        print_json({"changes": changes, "applied": not dry_run})
    elif not dry_run:
        _sum_up(agents, changes, remove)
    if not (dry_run or remove):
        _offer_history(agents, db, False if history is None and (yes or as_json) else history)
    if problems := [change.problem for change in changes if change.problem]:
        raise ErstwhileError("\n".join(problems))


def _show(changes: list["Change"]) -> None:
    for change in changes:
        if not change.problem:
            say(change.diff + "\n" if change.diff else f"{change.path}: nothing to change")


def _sum_up(agents: list[Agent], changes: list["Change"], removed: bool) -> None:
    from erstwhile.agents import permissions
    from erstwhile.agents.configured import Files

    for agent in agents:
        own = [change for change in changes if change.agent == agent.name]
        if any(change.problem for change in own):
            say(f"{agent.title}: not finished.")
        elif any(change.diff for change in own):
            say(f"{agent.title}: removed. Restart it." if removed else f"{agent.title}: set up. Restart it.")
        with suppress(FormatError):
            files = Files()
            if not removed:
                for fault in permissions.lacking(agent, files):
                    say(f"{agent.title}: {fault}; --allow mends that.")
                for fault in permissions.obstacles(agent, files):
                    say(f"{agent.title}: {fault}.")
            elif files.has_plugin(agent):
                say(f"{agent.title}: the plugin still captures; run `claude plugin disable erstwhile@erstwhile`.")


def _agreed(question: str) -> bool:
    try:
        return click.confirm(question, default=True)
    except click.Abort:
        click.echo()
        return False


def _offer_history(agents: list[Agent], db: str | None, wanted: bool | None) -> None:
    """Vectors are left to the resident process, so that years of history are searchable by keyword in moments."""
    from erstwhile.ingest.discover import discover

    found = [history for history in discover() if history.agent in {agent.title for agent in agents}]
    if not found:
        return
    for history in found:
        say(f"{history.agent}: {history.files:,} files of history in {history.path}", err=True)
    if not (_agreed("Import them?") if wanted is None else wanted):
        say("They were not imported; `erstwhile ingest` does that.", err=True)
        return
    written = Written()
    with open_memory(db) as memory:
        for history in found:
            with progress_bar(history.agent) as progress:
                written.absorb(memory.ingest(history.path, wait=False, progress=progress))
    unread = f"; `erstwhile ingest` lists {len(written.problems):,} problems" if written.problems else ""
    say(f"Records imported: {written.added:,}, known already: {written.unchanged:,}{unread}.", err=True)
