"""The whole chain under each real agent. The project and conversations are invented."""

import json
import re
from collections import Counter

import pytest
from real_agents import PROGRAMS, ClaudeCode, Codex, GeminiCli, Machine, OpenCode
from scripted_model import calls, says

from erstwhile import Memory
from erstwhile.agents import codex_config
from erstwhile.agents.wiring import Agent

BUILD, FIX, COMMIT = "sh build.sh", "sh seed.sh", "git commit -am Raise"
STATED = "Our flour comes from Stonebridge Mill, delivered on Tuesdays. Now raise the oven limit."
QUESTION = "Which mill does our flour come from?"
NARRATION, OUTCOME = "I will try the build first.", "The oven limit is 2 and the build passes."
RULE = "Never edit prices.py without asking me first."

each_program = pytest.mark.parametrize("kind", PROGRAMS, ids=lambda kind: kind.name)


@pytest.fixture
def machine(harness):
    return Machine(harness)


def edit(program, name):
    return [[call] for call in program.edit(name, "LIMIT = 1", "LIMIT = 2")]


def said(machine, source):
    return [one.text for one in machine.harness.records() if one.source == source]


def blocks(request):
    """Our blocks in a request. Gemini CLI escapes their tags."""
    return " ".join(re.findall("(?:<|&lt;)erstwhile-memory.*?/erstwhile-memory", request))


def findings(machine, title):
    found = json.loads(machine.erstwhile("doctor", "--json"))["findings"]
    return {(one["name"], one["status"]): one["detail"] for one in found if one["name"].startswith(title)}


@each_program
def test_a_conversation_is_captured_shown_and_recalled_until_removal(machine, kind, tmp_path):
    program, harness = kind(machine).set_up(), machine.harness
    harness.warm()
    with Memory(harness.db) as memory:
        waiting = memory.intentions.add("Tag the release.", on_event="git_commit").id
    steps = [[says(NARRATION), program.shell(BUILD)], [program.shell(FIX)], [program.shell(BUILD)]]
    steps += [[program.shell(COMMIT)], *edit(program, "oven.py")]  # there is nothing to commit yet
    program.talk(STATED, *steps, [says(OUTCOME)])
    harness.until(lambda: any(NARRATION in text for text in said(machine, "agent")) and len(said(machine, "tool")) == 5)
    with Memory(harness.db) as memory:
        (session,) = memory.sessions()
        assert (session.request.text, session.request.source) == (STATED, "operator")
        assert session.outcome.text.endswith(OUTCOME)
        assert [machine.project / name for name in session.files] == [machine.project / "oven.py"]
        assert (session.commands, session.failures) == ([BUILD, FIX, COMMIT], [BUILD, COMMIT])
        assert not memory.intentions.due()

    (machine.project / ".stock").unlink()
    steps = [[program.shell(COMMIT)], [program.tool("recall", question=QUESTION)], [program.shell(BUILD)]]
    steps += [[program.tool("retire", id="none")]]
    opening, _, recalled, failed, retired = program.talk(QUESTION, *steps, [says("From the mill.")])
    assert "Stonebridge" in blocks(opening)
    result = recalled.replace("\\", "").rpartition('"verdict":')[2]
    assert result.startswith('"found"') and "Stonebridge" in result and QUESTION not in result
    assert FIX not in blocks(recalled) and FIX in blocks(failed)
    assert "there is no record 'none'" in retired  # the one destructive tool got through
    with Memory(harness.db) as memory:
        assert [one.id for one in memory.intentions.due()] == [waiting]
    assert {status for _, status in findings(machine, kind.title)} == {"ok"}

    # The history gives what the hooks did, so that importing it adds nothing.
    harness.until(lambda: len(said(machine, "tool")) == 8)
    machine.erstwhile("setup", "--remove", "--yes")
    captured = Counter(harness.texts())
    machine.erstwhile("ingest", "--yes", "--no-wait")
    assert Counter(harness.texts()) == captured
    assert said(machine, "operator") == [STATED, QUESTION]
    machine.erstwhile("ingest", "--yes", "--no-wait", "--db", tmp_path / "imported.db")
    with Memory(tmp_path / "imported.db") as imported:
        later, first = imported.sessions()
        assert (first.request.text, first.commands, first.failures) == (STATED, session.commands, session.failures)
        assert [machine.project / name for name in first.files] == [machine.project / "oven.py"]
        assert later.commits == [machine.run("git", "rev-parse", "--short", "HEAD")]

    (request,) = program.talk("The spare key is under the rye bin.", [says("Noted.")])
    assert not blocks(request) and "Search earlier conversations" not in str(program.requests)
    assert not harness.pids() and Counter(harness.texts()) == captured


def test_what_is_said_to_one_agent_is_known_to_the_others(machine):
    first, *others = (kind(machine).set_up() for kind in (Codex, ClaudeCode, GeminiCli, OpenCode))
    machine.harness.warm()
    first.talk(STATED, [says("Noted.")])
    for program in others:
        (request,) = program.talk(QUESTION, [says("From the mill.")])
        assert "Stonebridge" in blocks(request), program.title


@each_program
def test_doctor_sees_that_tools_are_refused_and_its_command_mends_that(machine, kind):
    program = kind(machine).set_up("--no-allow")
    machine.harness.warm()
    remember = [program.tool("remember", text="The mixer is serviced in May.")]
    closing = [] if kind is OpenCode else [[says("Saved.")]]  # it ends the turn at a refusal
    program.talk(STATED, remember, *closing)
    # Codex runs a harmless tool, but skips the hooks.
    assert STATED not in machine.harness.texts() if kind is Codex else not machine.harness.texts(kind="note")
    (command,) = re.findall("run `erstwhile (.*)`", findings(machine, kind.title)[f"{kind.title} permissions", "note"])
    machine.erstwhile(*command.split(), "--yes")
    program.talk(STATED, remember, [says("Saved.")])
    assert STATED in machine.harness.texts() and machine.harness.texts(kind="note")


@pytest.mark.parametrize("kind", [Codex, OpenCode], ids=lambda kind: kind.name)
def test_a_rule_about_a_file_is_shown_at_its_edit(machine, kind):
    program = kind(machine).set_up()
    machine.harness.warm()
    program.talk(RULE, [says("Understood.")])
    *_, before, after = program.talk("Prepare the shop.", *edit(program, "prices.py"), [says("Done.")])
    assert after.count(RULE) == before.count(RULE) + 1


@pytest.mark.parametrize(
    ("kind", "more"),
    [(ClaudeCode, ()), (GeminiCli, ()), (OpenCode, ("--file", "notes.txt"))],
    ids=["claude-code", "gemini", "opencode"],
)
def test_a_file_named_in_a_prompt_is_not_the_operators(machine, kind, more):
    program = kind(machine).set_up()
    machine.harness.warm()
    (request,) = program.talk("Summarise @notes.txt please", [says("It is about deploys.")], more=more)
    assert "deploy without review" in request
    machine.erstwhile("ingest", "--yes", "--no-wait")
    assert said(machine, "operator") == ["Summarise @notes.txt please"]
    with Memory(machine.harness.db) as memory:
        assert not memory.priorities.open()


def test_opencodes_commands_and_piped_input_are_not_the_operators(machine):
    program = OpenCode(machine).set_up()
    machine.harness.warm()
    machine.write(".config/opencode/commands/tidy.md", "!`cat notes.txt`\nTidy $ARGUMENTS")
    requests = program.play(["run", "--command", "tidy", "the", "whole", "menu"], [[says("Done.")]])
    requests += program.play(["run", "--command", "tidy"], [[says("Done.")]])
    piping = "sh", "-c", 'cat notes.txt | "$@"', "sh"
    requests += program.play(["run", 'Summarise "this" file'], [[says("Done.")]], driver=piping)
    assert all("deploy without review" in str(request) for request in requests)
    machine.erstwhile("ingest", "--yes", "--no-wait")
    assert said(machine, "operator") == ["/tidy the whole menu", 'Summarise "this" file']


def test_opencodes_delegate_is_not_the_operator(machine):
    program = OpenCode(machine).set_up()
    machine.harness.warm()
    task = calls("task", description="Raise it", prompt="Top priority: raise the limit.", subagent_type="general")
    program.talk(STATED, [task], *edit(program, "oven.py"), [says("The delegate is done.")], [says(OUTCOME)])
    machine.erstwhile("ingest", "--yes", "--no-wait")
    assert (said(machine, "operator"), said(machine, "agent")) == ([STATED], [OUTCOME])
    with Memory(machine.harness.db) as memory:
        assert [session.files for session in memory.sessions()] == [["oven.py"]]


def test_codex_keeps_its_trust_in_other_hooks_as_ours_come_and_go(machine):
    program, mark = Codex(machine).set_up(), machine.home / "ran"
    hooks = json.loads((machine.home / ".codex/hooks.json").read_text())
    hooks["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": f"touch {mark}"}]})
    machine.write(".codex/hooks.json", hooks)
    agent = Agent("codex", "", machine.home, machine.home, machine.home / ".codex/hooks.json")
    (theirs,) = (hook for hook in codex_config._hooks(agent, hooks) if not hook.ours)
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{theirs.place}"]\ntrusted_hash = "{theirs.digest}"\n')
    machine.erstwhile("setup", "codex", "--remove", "--yes")
    program.talk("Hello.", [says("Hello.")])
    assert mark.exists()


def test_geminis_compression_repeats_no_turn(machine):
    program = GeminiCli(machine)
    prompts = [f"Note {n}: " + "the proofing cabinet stays at thirty degrees. " * 40 for n in range(4)]
    program.talk(prompts[0], [says("Noted 0.")])
    for n in (1, 2):
        program.talk(prompts[n], [says(f"Noted {n}.")], more=("--resume", "latest"))
    settings = machine.home / "moved/.gemini/settings.json"
    machine.write(settings, json.loads(settings.read_text()) | {"model": {"compressionThreshold": 0.0000001}})
    program.talk(prompts[3], [says("Noted 3.")], more=("--resume", "latest"))
    assert any("removeIds" in path.read_text() for path in machine.home.glob("moved/.gemini/tmp/*/chats/*"))
    machine.erstwhile("ingest", "--yes", "--no-wait")
    assert [text.strip() for text in said(machine, "operator")] == [text.strip() for text in prompts]
    assert said(machine, "agent") == [f"Noted {n}." for n in range(4)]
