"""`erstwhile serve`."""

import click

from erstwhile.cli.common import db_option, json_option, open_memory, print_json, say, scope_option
from erstwhile.types import Source

token_option = click.option(
    "--token", envvar="ERSTWHILE_TOKEN", help="Or ERSTWHILE_TOKEN; 16+ characters. Default: a new one."
)
no_token_option = click.option("--no-token", is_flag=True, help="Let in every program on this machine. Loopback only.")


def owner_token(token: str | None, no_token: bool) -> str | None:
    """The token with full access that those two options ask for."""
    from erstwhile.server.tokens import new_secret

    if no_token and token:
        raise click.UsageError("give --token or --no-token, not both")
    return None if no_token else token or new_secret()


@click.group("serve", invoke_without_command=True)
@db_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8377, show_default=True, help="0 picks a free one.")
@token_option
@no_token_option
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that clients reach it by.")
@click.option("--open", "browse", is_flag=True, help="Open the page in a browser.")
@click.pass_context
def command(
    context: click.Context,
    db: str | None,
    host: str,
    port: int,
    token: str | None,
    no_token: bool,
    names: tuple[str, ...],
    browse: bool,
) -> None:
    """Serve a page to browse and correct the memory, a JSON API and MCP.

    The printed link signs a browser in with full access until the server stops. `erstwhile serve token` makes
    lasting, limited tokens for programs.
    """
    context.obj = db
    if context.invoked_subcommand:
        return
    from erstwhile.server.app import create_app
    from erstwhile.server.running import Listener

    secret = owner_token(token, no_token)
    with Listener(host, port, secret, names) as listener, open_memory(db) as memory:
        link = listener.link(signed=not token)
        say(f"Serving {memory.location}")
        say(f"  Page   {link}")
        say(f"  API    {listener.url}/docs")
        say(f"  MCP    {listener.url}/mcp")
        if secret and not token:
            say(f"  Token  {secret}")
        if not listener.loopback:
            say("Other machines can connect, and plain HTTP does not hide tokens: put TLS in front.", err=True)
        if browse:
            click.launch(listener.link(signed=True))
        listener.serve(memory, create_app)


@command.group("token")
def tokens() -> None:
    """Make, list and revoke lasting tokens. A running server follows at once."""


@tokens.command("add")
@click.argument("name")
@db_option
@scope_option
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option(
    "--highest-source",
    type=click.Choice([source.value for source in Source]),
    default="agent",
    show_default=True,
    help="The most authority that it may write with, or remove.",
)
@json_option
@click.pass_obj
def add(
    outer: str | None, name: str, db: str | None, scope: str | None, read_only: bool, highest_source: str, as_json: bool
) -> None:
    """Make a token and print it. It is shown this once: the store keeps only its hash."""
    from erstwhile.server.tokens import Tokens

    with open_memory(db or outer) as memory:
        secret = Tokens(memory).add(name, scope=scope, read_only=read_only, highest_source=highest_source)
    print_json({"name": name, "token": secret}) if as_json else say(secret)


@tokens.command("list")
@db_option
@json_option
@click.pass_obj
def listing(outer: str | None, db: str | None, as_json: bool) -> None:
    """List the tokens and their limits."""
    from erstwhile.server.tokens import Tokens

    with open_memory(db or outer) as memory:
        grants = Tokens(memory).all()
    if as_json:
        print_json(grants)
        return
    for grant in grants:
        rights = "read-only" if grant.read_only else f"writes up to {grant.highest_source}"
        say(f"{grant.name}  {grant.scope or 'every scope'}  {rights}")
    if not grants:
        say("No tokens. `erstwhile serve token add NAME` makes one.")


@tokens.command("revoke")
@click.argument("name")
@db_option
@click.pass_obj
def revoke(outer: str | None, name: str, db: str | None) -> None:
    """Make a token useless."""
    from erstwhile.server.tokens import Tokens

    with open_memory(db or outer) as memory:
        Tokens(memory).revoke(name)
    say(f"Revoked {name}.")
