import re
import subprocess
from pathlib import Path

import click
import imports
import pytest

from erstwhile.cli import COMMANDS, bench, command_line

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


def with_subcommands(command):
    yield command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from with_subcommands(command.get_command(context, name))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_option_has_help(name):
    for command in with_subcommands(command_line.get_command(click.Context(command_line), name)):
        assert command.help, command.name
        options = [option for option in command.params if isinstance(option, click.Option) and not option.hidden]
        unexplained = [one.name for one in options if not one.help and not isinstance(one.type, click.Choice)]
        assert unexplained == [], command.name


def test_bench_lists_each_subcommand_by_its_own_first_line(call):
    listed = " ".join(call("bench", "--help").output.split())
    _, *subcommands = with_subcommands(bench.command)
    for name, command in zip(bench.command.list_commands(None), subcommands, strict=True):
        assert f"{name} {command.get_short_help_str(200)}" in listed


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_imports_nothing_heavy(name):
    done = subprocess.run(imports.command(*name.split(), "--help"), capture_output=True, text=True, check=True)
    assert "Usage: erstwhile" in done.stdout
    assert not imports.packages(done.stderr) & imports.HEAVY


def test_the_manual_lists_exactly_the_commands():
    assert sorted(re.findall(r"^\| `(\w+)", PAGE.read_text("utf-8"), re.MULTILINE)) == sorted(COMMANDS)
