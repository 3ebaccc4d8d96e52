"""`erstwhile mcp`."""

import os
import socket
from pathlib import Path

import click

from erstwhile.cli.common import db_option, open_memory, say, scope_option
from erstwhile.errors import ErstwhileError
from erstwhile.language.projects import project_scope

_LOOPBACK = "127.0.0.1"


@click.command("mcp")
@db_option
@scope_option
@click.option("--project", is_flag=False, flag_value="", metavar="[FOLDER]", help="Use the scope that hooks give it.")
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option("--http", is_flag=True, help="Serve streamable HTTP on 127.0.0.1 instead of standard input and output.")
@click.option("--port", type=click.IntRange(1, 65535), help="The port for --http.  [default: 8765]")
def command(
    db: str | None, scope: str | None, project: str | None, read_only: bool, http: bool, port: int | None
) -> None:
    """Serve memory to an agent over MCP, within one scope.

    Started by Claude Code, the default scope is the project's. Over HTTP any program on this machine can connect;
    `erstwhile serve` adds tokens.
    """
    if scope is not None and project is not None:
        raise click.UsageError("give --scope or --project, not both")
    from erstwhile.agents.mcp_server import build_server

    with open_memory(db) as memory:
        server = build_server(memory, scope=_project(project) if scope is None else scope, read_only=read_only)
        if http or port:
            port = _free(port or 8765)
            say(f"MCP at http://{_LOOPBACK}:{port}/mcp", err=True)
            server.run("streamable-http", host=_LOOPBACK, port=port)
        else:
            server.run()


def _project(folder: str | None) -> str | None:
    """An editor with no folder open may pass its variable unexpanded."""
    if folder and not folder.startswith("${"):
        return project_scope(Path(folder).expanduser())
    named = os.environ.get("CLAUDE_PROJECT_DIR")
    return project_scope(named or ".") if named or folder is not None else None


def _free(port: int) -> int:
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        raise ErstwhileError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from error
    return port
