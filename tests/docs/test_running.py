"""Each page's examples run, in order, in a scratch folder that holds the files that they name."""

import doctest
import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from manual import PAGES, ROOT, blocks, commands, name_of

from erstwhile import Memory
from erstwhile.cli import command_line

EXTRAS = {"erstwhile.integrations.langgraph": "langgraph.store.base", "from agents ": "agents.memory"}

# These have only their options checked, by test_references.py. Any other line must exit 0.
NOT_RUN = {
    "runs until it is stopped": r"^(serve(?! token)|mcp|hook)\b|\bwatch\b",
    "works on the machine's agents": r"^setup\b|^ingest( --\S+)*$",
    "needs a server": r"postgresql://|\$ERSTWHILE_|--llm",
    "needs data that is not in the repository": r"\.\./|~/|\.json(\.gz)?\b| [A-Z]{3,}\b(?!-)",
    "takes too long": r"^bench .*benchmarks/|^bench (speed|weights|memory|generate|ablate)\b",
    "needs an earlier line's output": r"\$\w",
}
# The manual's reader fills in a worksheet, or has a model do it.
DRAFT = "bench draft my-exam"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "memory.db"
    with Memory(path) as memory:
        memory.ingest(ROOT / "examples" / "history")
        memory.remember("The oven is serviced in May.", scope="ada/bakery", session="s1")
        memory.recall("Who supplies our flour?")
    return path


@pytest.fixture
def scratch(history, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ERSTWHILE_DB", str(shutil.copy(history, tmp_path / "default.db")))
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))  # models
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    shutil.copytree(ROOT / "examples" / "history", "examples/history")
    Path("notes").mkdir()
    Path("notes/rye.md").write_text("# Rye\n\nIt proves overnight.\n")
    Path("chat.csv").write_text("at,speaker,text\n2025-03-04T10:00:00Z,Ada,Rye takes 40 minutes.\n")
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.write("chat.csv")


def succeed(words):
    done = CliRunner().invoke(command_line, words, input="y\n", catch_exceptions=False)
    assert done.exit_code == 0, f"erstwhile {' '.join(words)}\n{done.output}"
    return done.stdout


def write_questions():
    succeed([*DRAFT.split(), "--count", "8"])
    sheet = Path("my-exam/worksheet.jsonl")
    lines = [json.loads(line) for line in sheet.read_text("utf-8").splitlines()]
    sheet.write_text("".join(json.dumps(one | {"question": f"What of {one['subject']}?"}) + "\n" for one in lines))


def with_real_id(words):
    """An id in an example stands for one of the reader's own."""
    if words[0] in ("show", "forget", "retire", "restore") and re.fullmatch(r"[a-z2-7]{4,16}", words[1]):
        with Memory() as memory:
            return [words[0], next(memory.records()).id, *words[2:]]
    return words


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name_of)
def test_the_python_examples_run(page, scratch):
    with Memory() as memory:
        # Fragments take an open store, and a record in it, for granted.
        names = {"m": memory, "memory": memory, "record": next(memory.records())}
        for block in blocks(page, "python"):
            for sign, module in EXTRAS.items():
                if sign in block:
                    pytest.importorskip(module, reason="needs the langgraph and openai-agents extras")
            if block.startswith(">>>"):
                session = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
                assert doctest.DocTestRunner().run(session).failed == 0
            else:
                exec(compile(block, f"<an example in {page.name}>", "exec"), dict(names))


def runnable(page):
    lines = ((words, " ".join(words)) for words in commands(page))
    return [
        words
        for words, line in lines
        if line.startswith(DRAFT) or not any(re.search(pattern, line) for pattern in NOT_RUN.values())
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=name_of)
def test_the_commands_run(page, scratch):
    for words in runnable(page):
        if " ".join(words).startswith(DRAFT):
            write_questions()
        else:
            succeed(with_real_id(words))
