"""`erstwhile mcp` in a process of its own. `__main__` comes here unless the resident process can serve."""

import threading
from functools import partial
from typing import TYPE_CHECKING

import click

from erstwhile.agents.mcp_options import project_folder
from erstwhile.cli.common import db_option, open_memory, say, scope_option
from erstwhile.cli.serve import no_token_option, owner_token, token_option

if TYPE_CHECKING:
    from erstwhile.memory import Memory


@click.command("mcp")
@db_option
@scope_option
@click.option("--project", is_flag=False, flag_value="", metavar="[FOLDER]", help="Use the scope that hooks give it.")
@click.option("--follow-since", metavar="TIME", help="Written by `setup`: import the agent's history from then on.")
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option("--http", is_flag=True, help="Serve streamable HTTP on 127.0.0.1 instead of standard input and output.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port for --http; 0 picks a free one.  [default: 8765]")
@token_option
@no_token_option
def command(
    db: str | None,
    scope: str | None,
    project: str | None,
    follow_since: str | None,
    read_only: bool,
    http: bool,
    port: int | None,
    token: str | None,
    no_token: bool,
) -> None:
    """Serve memory to an agent over MCP, within one scope.

    Started by Claude Code, the default scope is the project's. Over HTTP a client sends the printed token, or one from
    `erstwhile serve token`.
    """
    if scope is not None and project is not None:
        raise click.UsageError("give --scope or --project, not both")
    from erstwhile.ingest.projects import scope_of

    folder = project_folder(project) if scope is None else None
    with open_memory(db) as opened:
        home = scope_of(opened.engine.store, folder, dry_run=read_only) if folder else None
        memory = opened if scope is None else opened.within(scope)
        if follow_since and not read_only:
            _follow(opened, db)
        if http or port is not None:
            bound = memory.within(home) if home else memory
            _over_http(bound, 8765 if port is None else port, token, no_token, read_only)
        else:
            from erstwhile.agents.mcp_server import build_server, serve_stdio

            serve_stdio(build_server(memory, scope=home, read_only=read_only))


def _follow(memory: "Memory", db: str | None) -> None:
    from erstwhile.agents import channel
    from erstwhile.agents.following import Follower

    threading.Thread(target=Follower(memory.engine, channel.resolve(db), wait=True).run, daemon=True).start()


def _over_http(memory: "Memory", port: int, token: str | None, no_token: bool, read_only: bool) -> None:
    from erstwhile.server.app import create_mcp_app
    from erstwhile.server.running import Listener

    secret = owner_token(token, no_token)
    with Listener("127.0.0.1", port, secret) as listener:
        say(f"MCP at {listener.url}/mcp", err=True)
        if secret and not token:
            say(f"Send the header  Authorization: Bearer {secret}", err=True)
        listener.serve(memory, partial(create_mcp_app, read_only=read_only))
