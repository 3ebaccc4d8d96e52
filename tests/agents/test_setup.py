"""`erstwhile setup` on a scratch home folder, and `doctor`'s view of the result."""

import json
import shlex
import stat
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from erstwhile import Memory, __version__
from erstwhile.agents import checkup
from erstwhile.agents.wiring import known_agents
from erstwhile.cli import command_line

THEIR_HOOK = {"type": "command", "command": "say done"}
CODEX = '# my settings\nmodel = "big"  # the good one\n\n[mcp_servers.other]\ncommand = "other"\n'


@pytest.fixture
def home(harness, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "ERSTWHILE_DB"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "ERSTWHILE_RUNTIME", "ERSTWHILE_HOOK_SECONDS"):
        monkeypatch.setenv(name, harness.env[name])
    monkeypatch.setenv("PATH", str(harness.folder))
    folder = Path(harness.env["HOME"])
    (folder / ".claude").mkdir(parents=True)
    return folder


def setup(*arguments, status=0, answers=None):
    result = CliRunner().invoke(command_line, ["setup", *arguments], input=answers, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_it_merges_is_idempotent_and_removes_without_a_trace(home):
    theirs = {"model": "öpus", "hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}}
    (home / ".claude/settings.json").write_text(json.dumps(theirs, indent=4, ensure_ascii=False) + "\n")
    (home / ".claude.json").write_bytes(b'\xef\xbb\xbf{\r\n\t"userID": "u"\r\n}\r\n')
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(CODEX)
    before = files(home)
    assert "+" in setup(*known_agents(), "--yes")
    settings = json.loads((home / ".claude/settings.json").read_text())
    assert settings["hooks"]["Stop"][0] == {"hooks": [THEIR_HOOK]}
    assert settings["hooks"]["Stop"][1]["hooks"][0]["command"].endswith("erstwhile hook")
    assert list(tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]) == ["other", "erstwhile"]
    gemini = json.loads((home / ".gemini/settings.json").read_text())
    assert gemini["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 5000
    for name in ("gemini", "cursor", "claude-desktop"):
        server = json.loads(known_agents()[name].servers_file.read_text())["mcpServers"]["erstwhile"]
        assert Path(server["command"]).is_absolute()
    installed = files(home)
    assert "nothing to change" in setup("--yes")
    assert files(home) == installed
    setup("--remove", "--yes")
    after = files(home)
    assert {path: after.pop(path).rstrip() for path in before} == {path: text.rstrip() for path, text in before.items()}
    assert {text.strip() for text in after.values()} == {b"{}"}


def test_it_shows_the_change_and_asks(home):
    (home / ".claude.json").write_text('{"mcpServers": {"x": {"env": {"API_KEY": "Zx81kqPw0aLm55Tt"}}}}')
    before = files(home)
    shown = setup("--dry-run")
    assert "UserPromptSubmit" in shown
    assert "Zx81kqPw0aLm55Tt" not in shown
    assert "--yes" in setup(status=1)
    setup(answers="n\n", status=1)
    assert files(home) == before
    assert "Claude Code: set up" in setup(answers="y\n")
    assert not (home / ".gemini").exists()


@pytest.mark.parametrize("broken", ['{"hooks": ', "[]", '{"hooks": 3}', '{"hooks": {"Stop": "x"}}', "// note\n{}"])
def test_a_file_that_does_not_parse_is_left_untouched(home, broken):
    (home / ".claude/settings.json").write_text(broken)
    assert "settings.json was left untouched" in setup("--yes", status=1)
    assert (home / ".claude/settings.json").read_text() == broken


def test_a_new_store_replaces_the_old_lines_and_keeps_links_modes_and_additions(home):
    real = home / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o640)
    (home / ".claude/settings.json").symlink_to(real)
    (home / ".claude.json").write_text('{"mcpServers": {"erstwhile": {"command": "old", "env": {"A": "b"}}}}')
    store = str(home / "Ada's $HOME files" / "m.db")
    setup("--yes")
    setup("--yes", "--db", store)
    (group,) = json.loads(real.read_text())["hooks"]["Stop"]
    assert shlex.split(group["hooks"][0]["command"])[-3:] == ["hook", "--db", store]
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["erstwhile"]
    assert (server["env"], server["args"][-1]) == ({"A": "b"}, store)


def test_a_password_is_not_written_into_settings(home):
    assert "pgpass" in setup("--yes", "--db", "postgresql://ada:hunter22@db.invalid/m", status=2)
    assert files(home) == {}


def test_it_offers_to_import_history(home, harness):
    harness.session("old").write("user", "We chose the blue enamel.")
    assert "not imported" in setup("--yes", "--db", harness.db)
    assert "imported: 1," in setup("--db", harness.db, answers="y\n")
    assert harness.texts() == ["We chose the blue enamel."]


def test_doctor_follows_the_chain(home, harness):
    def findings(location=harness.db):
        return {name: state for name, state, _ in checkup.check(location)}

    assert findings() == {"Claude Code": "note", "resident process": "ok", "capture": "note"}
    assert not Path(harness.db).exists()
    setup("--yes", "--db", harness.db)
    harness.records()
    assert findings().items() >= {"Claude Code hooks": "ok", "Claude Code MCP": "ok"}.items()
    assert findings(harness.db + "2")["Claude Code hooks"] == "note"
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"command": "/', '"command": "/gone/'))
    (home / ".claude.json").unlink()
    assert findings().items() >= {"Claude Code hooks": "damage", "Claude Code MCP": "note"}.items()


def test_the_plugin_wires_what_setup_does():
    manifest = json.loads((Path(__file__).parents[2] / ".claude-plugin" / "plugin.json").read_text())
    claude = known_agents()["claude-code"]
    assert manifest["version"] == __version__
    assert manifest["hooks"] == {event: [group] for event, group in claude.hooks(["erstwhile"], []).items()}
    assert manifest["mcpServers"] == {"erstwhile": claude.server(["erstwhile"], [])}


def test_removal_stops_capture_for_that_agent_in_the_store_that_its_hooks_named(home, harness):
    harness.env |= {"ERSTWHILE_CACHE": str(harness.folder / "no-models"), "ERSTWHILE_OFFLINE": "1"}
    setup("claude-code", "codex", "--yes", "--db", harness.db)
    removed, other = harness.session("removed"), harness.session("other")
    other.transcript = home / ".codex" / "other.jsonl"
    (removed.project / "CLAUDE.md").write_text("Use oak pegs.")
    for chat in (removed, other):
        chat.start()
    harness.until(lambda: harness.texts() == ["Use oak pegs."])
    setup("claude-code", "--remove", "--dry-run")
    assert harness.pids()
    setup("claude-code", "--remove", "--yes")
    assert not harness.pids()
    removed.write("user", "Said after the removal.")
    other.write("user", "Said to the agent that stays.")
    (removed.project / "CLAUDE.md").write_text("Use iron nails.")
    with Memory(harness.db) as memory:
        memory.forget(session="none")
    assert sorted(harness.texts()) == ["Said to the agent that stays.", "Use oak pegs."]
    assert not (home / ".local").exists()


def test_the_draft_of_a_killed_run_is_cleared_by_the_next(home):
    left, theirs = home / ".claude/.settings.json.erstwhile-k3x9.part", home / ".claude/.settings.json.swp"
    left.touch()
    theirs.touch()
    setup("--yes")
    assert {path.name for path in (home / ".claude").iterdir()} == {"settings.json", theirs.name}
