"""The `erstwhile` command."""

import sys


def main() -> None:
    """Run a hook or a relay without loading the command line's libraries, and anything else through them."""
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from erstwhile.agents.hook import main as hook

        hook(sys.argv[2:])
    if sys.argv[1:2] == ["mcp"]:
        from erstwhile.agents import relay

        if relay.serve(sys.argv[2:]):
            return
    from erstwhile.cli import command_line

    command_line(prog_name="erstwhile")


if __name__ == "__main__":
    main()
