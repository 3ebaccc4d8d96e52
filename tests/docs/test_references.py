"""Whatever the manual points at exists: files, headings, commands, options, variables and features."""

import re

import click
import pytest
from manual import PAGES, ROOT, commands, name_of, prose

from erstwhile.cli import command_line
from erstwhile.features import FEATURES

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)
CONFIGURATION = ROOT / "docs" / "configuration.md"
VARIABLE = re.compile(r"ERSTWHILE_(?!TEST_)[A-Z_]*[A-Z]")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def with_its_modules(script):
    source = script.read_text("utf-8")
    beside = (script.with_name(f"{name}.py") for name in re.findall(r"^from (\w+) import", source, re.MULTILINE))
    return source + "".join(path.read_text("utf-8") for path in beside if path.exists())


def unknown_word(words):
    """The first subcommand or option that the command line does not have."""
    command = command_line
    for word in words:
        context = click.Context(command, help_option_names=["-h", "--help"])
        if re.match(r"--?[a-zA-Z]", word):
            options = {name for one in command.get_params(context) for name in (*one.opts, *one.secondary_opts)}
            if word.partition("=")[0] not in options:
                return word
        elif isinstance(command, click.Group) and not word.isupper():
            if below := command.get_command(context, word):
                command = below
            elif words[0] == "bench" and not word.replace("-", "").isalpha():
                command = command.get_command(context, "run")
            elif not command.invoke_without_command:
                return word
    return None


@each_page
def test_relative_links_lead_somewhere(page):
    links = re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=name_of)
def test_commands_and_their_options_exist(page):
    """The changelog is left out, since its upgrade steps name what is gone."""
    mentioned = [re.sub(r"[][]", "", span).split() for span in re.findall(r"`erstwhile ([a-z][^`|]*)`", prose(page))]
    assert [(words, word) for words in [*commands(page), *mentioned] if (word := unknown_word(words))] == []


@each_page
def test_scripts_and_their_options_exist(page):
    for script, rest in re.findall(r"\b(benchmarks/[\w/]+\.py|scripts/[\w-]+)([^`#\n|]*)", page.read_text("utf-8")):
        source = with_its_modules(ROOT / script)
        assert [option for option in re.findall(r" (--[\w-]+)", rest) if f'"{option}"' not in source] == [], script


@pytest.mark.parametrize(
    ("line", "word"),
    [("recal x", "recal"), ("recall x --wye", "--wye"), ("bench seel x", "seel"), ("bench a.json --kep", "--kep")],
)
def test_a_misspelling_would_be_noticed(line, word):
    assert unknown_word(line.split()) == word


def test_the_variables_in_the_manual_are_those_in_the_source():
    read = {name for path in ROOT.glob("src/**/*.py") for name in VARIABLE.findall(path.read_text("utf-8"))}
    assert set(VARIABLE.findall(prose(CONFIGURATION))) == read


def test_every_feature_is_listed():
    listed = re.findall(r"`(\w+)`", prose(CONFIGURATION).partition("## Features")[2])
    assert set(listed) == set(FEATURES)
