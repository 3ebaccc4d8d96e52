"""`erstwhile setup` on a scratch home folder, and `doctor`'s view of the result."""

import json
import re
import shlex
import stat
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from erstwhile import Memory, __version__
from erstwhile.agents import checkup, commands, wiring
from erstwhile.agents.wiring import known_agents
from erstwhile.cli import command_line

THEIR_HOOK = {"type": "command", "command": "say done"}
CODEX = '# my settings\nmodel = "big"  # the good one\n\n[mcp_servers.other]\ncommand = "other"\n'


@pytest.fixture
def home(harness, monkeypatch):
    for name in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "COPILOT_HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("ERSTWHILE_DB")
    monkeypatch.chdir(harness.folder)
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
    assert gemini["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 43_000  # longer than the hook waits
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


def notes(harness, title):
    return [detail for name, state, detail in checkup.check(harness.db) if name.startswith(title) and state != "ok"]


@pytest.mark.parametrize(
    ("name", "path", "old", "new"),
    [
        ("claude-code", ".claude/settings.json", '"mcp__erstwhile"', '"Read"'),
        ("codex", ".codex/hooks.json", '"timeout": 43', '"timeout": 9'),
        ("codex", ".codex/config.toml", "trusted_hash", "enabled = false\ntrusted_hash"),
        ("codex", ".codex/config.toml", "env_vars", "enabled = false\nenv_vars"),
        ("codex", ".codex/config.toml", '"ERSTWHILE_TZ"', '"MINE"'),
        ("gemini", ".gemini/settings.json", '"trust": true', '"trust": false'),
        ("gemini", ".gemini/settings.json", '"AfterAgent"', '"Other"'),
        ("opencode", ".config/opencode/plugins/erstwhile.js", "dispose:", "older:"),
        ("cursor", ".cursor/mcp.json", "--follow-since", "--scope"),
        ("copilot-cli", ".copilot/mcp-config.json", '"command": "/', '"command": "/gone/'),
    ],
)
def test_doctor_gives_the_command_that_mends_a_broken_link(home, harness, name, path, old, new):
    setup(name, "--yes", "--db", harness.db)
    title = known_agents()[name].title
    assert not notes(harness, title)
    (home / path).write_text((home / path).read_text().replace(old, new))
    (note,) = notes(harness, title)
    (command,) = re.findall(f"; run `erstwhile setup ({name} .*--db {harness.db})`", note)
    setup(*command.split(), "--yes")
    assert not notes(harness, title)


@pytest.mark.parametrize(
    ("name", "path", "content", "named"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude-code", "../.claude/settings.local.json", '{"permissions": {"deny": ["mcp__*"]}}', "mcp__*"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "codex features enable hooks"),
        ("codex", ".codex/config.toml", "[features]\ncodex_hooks = false\n", "codex_hooks"),
        ("codex", ".codex/config.toml", '[mcp_servers.erstwhile]\ncommand = "x"\nenabled = false\n', "switched off"),
        (
            "codex",
            ".codex/config.toml",
            '[mcp_servers.erstwhile]\ncommand = "x"\ndisabled_tools = ["recall"]',
            "left out",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '{"mcpServers": {"erstwhile": {"command": "x", "trust": false}}}',
            "not trusted",
        ),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["other"]}}', "mcp.allowed"),
        ("gemini", ".gemini/mcp-server-enablement.json", '{"erstwhile": {"enabled": false}}', "gemini mcp enable"),
        ("gemini", ".gemini/trustedFolders.json", '{"/": "DO_NOT_TRUST"}', "not trusted"),
    ],
)
def test_the_users_own_refusal_is_named_and_not_overruled(home, harness, name, path, content, named):
    (home / path).parent.mkdir(exist_ok=True)
    (home / path).write_text(content)
    assert named in setup(name, "--yes", "--db", harness.db).splitlines()[-1]
    (note,) = notes(harness, known_agents()[name].title)
    assert named in note


def test_beside_the_plugin_only_the_permission_is_written(home):
    setup("--yes")
    settings = home / ".claude/settings.json"
    enabled = {"enabledPlugins": {"erstwhile@erstwhile": True}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | enabled))
    setup("--yes")
    rules = ["mcp__erstwhile", "mcp__plugin_erstwhile_erstwhile"]
    assert json.loads(settings.read_text()) == enabled | {"permissions": {"allow": rules}}
    assert json.loads((home / ".claude.json").read_text()) == {}
    assert "claude plugin disable" in setup("--remove", "--yes")


def test_codexs_own_settings_stay(home):
    (home / ".codex").mkdir()
    theirs = 'mcp_optional_startup_grace_ms = 10000\n\n[mcp_servers.erstwhile]\ncommand = "old"\nenv_vars = ["MINE"]\n'
    (home / ".codex/config.toml").write_text(theirs)
    setup("codex", "--yes")
    passed = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["erstwhile"]["env_vars"]
    source = "".join(path.read_text() for path in Path(wiring.__file__).parents[1].rglob("*.py"))
    read = {*re.findall(r"ERSTWHILE_([A-Z_]+)", source), *re.findall(r'_(?:variable|folder)\("([A-Z_]+)"', source)}
    assert {"MINE", *(f"ERSTWHILE_{name}" for name in read - {"TOKEN", "WATCH_COMMAND"})} <= set(passed)
    setup("codex", "--remove", "--yes")
    assert tomllib.loads((home / ".codex/config.toml").read_text()) == {"mcp_optional_startup_grace_ms": 10_000}


def test_somebody_elses_plugin_of_the_same_name_is_left_untouched(home):
    (path := home / ".config/opencode/plugins/erstwhile.js").parent.mkdir(parents=True)
    path.write_text("export const Mine = async () => ({})")
    for more in ((), ("--remove",)):
        assert "set-up did not write it" in setup("opencode", "--yes", *more, status=1)
    assert path.read_text() == "export const Mine = async () => ({})"


def test_on_windows_hooks_suit_powershell_and_the_store_app_is_found(home, monkeypatch):
    for module in (commands, wiring):
        monkeypatch.setattr(module, "on_windows", lambda: True)
    monkeypatch.setenv("LOCALAPPDATA", str(home))
    (package := home / "Packages/Claude_abc123").mkdir(parents=True)
    words, agents = ("C:/Users/Ada Lee/erstwhile.exe", "hook", "--db", "D:\\$x\\m.db"), known_agents()
    hooks = {
        name: agents[name].hooks([words[0]], list(words[2:]))["SessionStart"]["hooks"][0]
        for name in ("claude-code", "codex", "gemini")
    }
    assert hooks["codex"]["command"] == hooks["gemini"]["command"] == f'& "{words[0]}" hook --db "D:\\`$x\\m.db"'
    assert hooks["claude-code"]["command"] == words[0]
    assert all(commands.is_our_hook(hook) and commands.words_of(hook) == words for hook in hooks.values())
    assert agents["claude-desktop"].servers_file == package / "LocalCache/Roaming/Claude/claude_desktop_config.json"


@pytest.mark.parametrize(
    "theirs",
    [
        'mcp_servers.a.command = "a"\nmcp_servers.a.args = ["b"]\nmodel = "big"\n',
        'hooks.state."a:b".trusted_hash = "1"\nmodel = "big"\n',
        '[hooks]\nstate.a.trusted_hash = "1"\nStop = [{ hooks = [] }]\n',
        'mcp_servers = { a = { command = "a" } }\nmodel = "big"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\ntheme = "dark"\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_codexs_other_settings_survive_however_they_are_laid_out(home, harness, theirs):
    (config := home / ".codex/config.toml").parent.mkdir()
    config.write_text(f"# mine\napproval_policy = 'never'\n{theirs}")
    before = tomllib.loads(config.read_text())
    setup("codex", "--yes", "--db", harness.db)
    assert not notes(harness, "Codex")
    assert tomllib.loads(config.read_text()).keys() >= before.keys()
    setup("codex", "--remove", "--yes")
    assert tomllib.loads(config.read_text()) == before and "# mine" in config.read_text()


def test_no_allow_takes_the_tools_permission_back(home, harness):
    setup("claude-code", "gemini", "--yes", "--db", harness.db)
    setup("claude-code", "gemini", "--yes", "--db", harness.db, "--no-allow")
    assert all("refused" in "".join(notes(harness, title)) for title in ("Claude Code", "Gemini CLI"))
