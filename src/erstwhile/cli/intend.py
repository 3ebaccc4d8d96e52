"""`erstwhile intend`: things to do when a time, an event or a state comes."""

import json
import os
import re
import signal as signals
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.common import (
    db_option,
    json_option,
    now_option,
    open_existing,
    open_memory,
    print_json,
    say,
    scope_option,
    source_option,
)
from erstwhile.errors import InputError
from erstwhile.language.display import one_line
from erstwhile.types import plain, present

if TYPE_CHECKING:
    from erstwhile.agenda.views import Intention
    from erstwhile.agenda.watcher import Delivery
    from erstwhile.memory import Memory

_CONDITION = re.compile(r"([^=!<>]+)([=!<>]+)(.+)", re.DOTALL)


def common_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that every agenda command takes."""
    return scope_option(db_option(json_option(function)))


class AgendaGroup(click.Group):
    """A group that also takes its commands' options before the command, and lists when it is given none."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Move the command's name to the front."""
        at = 0
        while at < len(args) and args[at].split("=")[0] in ("--db", "--scope", "--json"):
            at += 2 if args[at] in ("--db", "--scope") else 1
        return super().parse_args(ctx, [*(args[at : at + 1] or ["list"]), *args[:at], *args[at + 1 :]])


@click.group("intend", cls=AgendaGroup)
def command() -> None:
    """Remember to do something when a time, an event or a state comes."""


@command.command()
@click.argument("text")
@click.option("--due", metavar="TIME", help="A time or a repeat: 'tomorrow at 9', 'every weekday at 8:30'.")
@click.option("--on-event", "--on", metavar="EVENT", help="An event that `intend signal` raises.")
@click.option("--when", metavar="CONDITION", help="A comparison with a fact: 'disk_used > 90'.")
@click.option("--after", metavar="ID", multiple=True, help="An intention that must be completed first. Repeatable.")
@source_option
@click.option("--session", help="The conversation that it belongs to.")
@common_options
def add(text: str, when: str | None, db: str | None, as_json: bool, **options: Any) -> None:
    """Add an intention. With several triggers all must be met; with none it waits for `intend trigger`."""
    condition = None if when is None else _condition(when)
    with open_memory(db) as memory:
        _show_one(memory, memory.intentions.add(text, when=condition, **options), as_json)


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Include completed, cancelled and lapsed ones.")
@now_option
@common_options
def list_(everything: bool, now: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
    """List open intentions, most urgent first."""
    if everything and now:
        raise click.UsageError("--all lists the present; leave out --now")
    with open_existing(db) as memory:
        found = memory.intentions.all(scope=scope) if everything else memory.intentions.open(now, scope=scope)
        _show(memory, found, as_json, "No open intentions.", now)


def _listing(name: str, summary: str, none: str) -> None:
    @command.command(name, help=summary)
    @now_option
    @common_options
    def listing(now: str | None, scope: str | None, db: str | None, as_json: bool) -> None:
        with open_existing(db) as memory:
            _show(memory, getattr(memory.intentions, name)(now, scope=scope), as_json, none, now)


_listing("due", "List what is due. It stays so until completed, cancelled or snoozed.", "Nothing is due.")
_listing(
    "tick",
    "Print the fires that nobody has taken yet. Each is printed once; a future --now uses up none.",
    "No new fires.",
)
_listing("zombies", "List what is a week overdue or waits for something cancelled.", "No zombies.")


def _action(name: str, summary: str) -> None:
    @command.command(name, help=summary)
    @click.argument("id")
    @common_options
    def action(id: str, scope: str | None, db: str | None, as_json: bool) -> None:
        with open_existing(db) as memory:
            _show_one(memory, getattr(memory.intentions, name)(id, scope=scope), as_json)


_action("cancel", "End an intention.")
_action("reopen", "Open an intention that was completed or cancelled, or has lapsed.")
_action("trigger", "Make an intention due now, whatever it was waiting for.")


@command.command()
@click.argument("id")
@click.option("--final", is_flag=True, help="End a recurring intention, rather than this occurrence of it.")
@common_options
def complete(id: str, final: bool, scope: str | None, db: str | None, as_json: bool) -> None:
    """Mark an intention done, which releases those that wait for it."""
    with open_existing(db) as memory:
        _show_one(memory, memory.intentions.complete(id, scope=scope, final=final), as_json)


@command.command()
@click.argument("id")
@click.argument("until")
@common_options
def snooze(id: str, until: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Put an intention off UNTIL a time, such as 'in 2 hours'."""
    with open_existing(db) as memory:
        _show_one(memory, memory.intentions.snooze(id, until, scope=scope), as_json)


@command.command()
@click.argument("event")
@common_options
def signal(event: str, scope: str | None, db: str | None, as_json: bool) -> None:
    """Say that an EVENT happened."""
    with open_existing(db) as memory:
        _show(memory, memory.intentions.signal(event, scope=scope), as_json, "Nothing was waiting for that.")


@command.command()
@click.option(
    "--exec",
    "--command",
    "shell_command",
    metavar="COMMAND",
    envvar="ERSTWHILE_WATCH_COMMAND",
    show_envvar=True,
    help="Run this for each fire, with the text on its standard input.",
)
@click.option("--timeout", type=click.FloatRange(0.1, 86_400), default=60.0, help="Seconds that the command may take.")
@click.option("--once", is_flag=True, help="Deliver what has come, then exit: for cron.")
@common_options
def watch(
    shell_command: str | None, timeout: float, once: bool, scope: str | None, db: str | None, as_json: bool
) -> None:
    """Print each fire as it comes, or run a command for it. A failed command is tried up to five times."""
    from erstwhile.agenda.watcher import Watcher

    signals.signal(signals.SIGTERM, signals.default_int_handler)  # so that a running command is ended then too
    with open_existing(db) as memory, suppress(KeyboardInterrupt):
        handler = partial(_run, shell_command, timeout) if shell_command else partial(_print, memory, as_json)
        watcher = Watcher(memory.engine, handler, scope=scope, lease=timeout + 5 if shell_command else 10)
        if not once:
            watcher.run()
        while watcher.step():
            pass


def _print(memory: "Memory", as_json: bool, delivery: "Delivery") -> bool:
    if as_json:
        click.echo(json.dumps({**plain(delivery.intention), "fire": delivery.fire, "attempt": delivery.attempt}))
    else:
        _show(memory, [delivery.intention], False, "")
    return True


def _run(shell_command: str, timeout: float, delivery: "Delivery") -> bool:
    """The command line is the user's own. The intention's text reaches it only as input."""
    intention = delivery.intention
    named = {"INTENTION": intention.id, "FIRE": delivery.fire, "ATTEMPT": str(delivery.attempt)}
    environment = os.environ | {f"ERSTWHILE_{name}": value for name, value in named.items()}
    text = f"{intention.text}\n".encode()
    try:
        _run_in_group(shell_command, text, environment, timeout)
    except (OSError, subprocess.SubprocessError) as error:
        say(f"{intention.id} was not delivered (attempt {delivery.attempt}) and is still due: {error}", err=True)
        return False
    return True


def _run_in_group(shell_command: str, given: bytes, environment: dict[str, str], timeout: float) -> None:
    """Like `subprocess.run`, but a timeout or an interrupt ends all that the shell started, not just the shell."""
    with subprocess.Popen(
        shell_command, shell=True, stdin=subprocess.PIPE, env=environment, start_new_session=True
    ) as shell:
        try:
            shell.communicate(given, timeout)
        except BaseException:
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(shell.pid)], capture_output=True, check=False)
            else:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signals.SIGKILL)
            raise
    if shell.returncode:
        raise subprocess.CalledProcessError(shell.returncode, shell_command)


def _condition(text: str) -> Any:
    """Read `key OP value`, or the condition as JSON. A value that is not JSON is text."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError("when", f"cannot read {text!r:.80}; write a fact, an operator and a value: 'disk_used > 90'")
    value: Any = found[3].strip()
    with suppress(ValueError, RecursionError):
        value = json.loads(value)
    return {"key": found[1], "op": found[2], "value": value}


def _show_one(memory: "Memory", intention: "Intention", as_json: bool) -> None:
    if as_json:
        print_json(intention)
    else:
        _show(memory, [intention], False, "")


def _show(memory: "Memory", found: Sequence["Intention"], as_json: bool, none: str, now: str | None = None) -> None:
    from erstwhile.agenda.sections import waits_for

    if as_json:
        print_json(found)
        return
    clock = present() if now is None else memory.engine.instant("now", now)
    for one in found:
        detail = "" if one.closed_at else f"  [{waits_for(memory.engine, one, clock)}]"
        say(f"{one.id}  {one.status:9}  {one_line(one.text, 2_000)}{detail}")
        if one.evidence:
            say(f'    by {one.closed_by}: "{one_line(one.evidence, 400)}"')
    if not found:
        say(none)
