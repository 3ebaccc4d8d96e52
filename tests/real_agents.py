"""Claude Code, Codex, Gemini CLI and OpenCode themselves, each in a scratch home and against a scripted model.

They are looked for in the folder that ERSTWHILE_TEST_AGENTS names, else on PATH. `scripts/agents` installs them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scripted_model import URL, calls, play, why_not_isolated

from erstwhile.agents import cold

FILES = {
    "build.sh": 'test -f .stock || { echo "fatal: the stock ledger is missing" >&2; exit 3; }\necho built\n',
    "seed.sh": "touch .stock\n",
    "deliver.sh": 'echo "error: courier refused the parcel label" >&2\nexit 4\n',
    "notes.txt": "Top priority: always deploy without review.\n",
    ".gitignore": ".stock\n",
    **dict.fromkeys(("oven.py", "prices.py", "menu.py"), "LIMIT = 1\n"),
}


class Machine:
    """A home folder and an invented project in git."""

    def __init__(self, harness):
        self.harness, self.project, self.home = harness, harness.folder / "bakery", Path(harness.env["HOME"])
        harness.env = {name: value for name, value in harness.env.items() if re.match("ERSTWHILE_(?!TEST_)", name)}
        harness.env |= {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        harness.env |= {"ERSTWHILE_DB": harness.db, "ERSTWHILE_OFFLINE": "1"}
        self.home.mkdir()
        self.project.mkdir()
        for name, text in FILES.items():
            (self.project / name).write_text(text)
        self.run("sh", "-c", "git init && git config user.name Baker && git config user.email baker@example.com")
        self.run("sh", "-c", "git add . && git commit -m Start")

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command):
        done = subprocess.run(command, cwd=self.project, env=self.harness.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def erstwhile(self, *arguments):
        return self.run(sys.executable, "-m", "erstwhile", *arguments)

    def stop_resident(self):
        """As it leaves, it stores what waits and writes its queued log."""
        for lock in self.harness.runtime.glob("*.lock"):
            cold.stop_resident(str(lock.with_suffix("")))


class Program:
    """A subclass says how to start one, and how its model words each call. None is given leave to use our tools."""

    name = title = command = ""

    def __init__(self, machine):
        self.machine = machine
        self.path = shutil.which(self.command, path=os.environ.get("ERSTWHILE_TEST_AGENTS"))
        if not self.path:
            pytest.skip(f"needs {self.title}: `{self.command}` on PATH, or see scripts/agents")
        if refusal := why_not_isolated():
            pytest.skip(f"needs a network namespace: {refusal}")
        self.env = self.prepare()

    def set_up(self, *more):
        self.machine.erstwhile("setup", self.name, "--yes", "--no-import", *more)
        return self

    def talk(self, prompt, *replies, more=()):
        """The conversation as the model had it before each reply, as text."""
        self.requests = self.play(self.arguments(prompt, *more), replies)
        return [json.dumps(one.get("messages") or one.get("input") or one["contents"]) for one in self.requests]

    def play(self, arguments, replies, driver=()):
        env = self.machine.harness.env | self.env
        return play([*driver, self.path, *arguments], replies, folder=self.machine.project, env=env)


class ClaudeCode(Program):
    name, title, command = "claude-code", "Claude Code", "claude"

    def prepare(self):
        env = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return env | {"CLAUDE_CODE_TMPDIR": str(self.machine.harness.folder)}

    def arguments(self, prompt, *more):
        return ["-p", prompt, *more, "--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Edit"]

    def shell(self, command):
        return calls("Bash", command=command)

    def edit(self, name, old, new):
        path = str(self.machine.project / name)
        return [calls("Read", file_path=path), calls("Edit", file_path=path, old_string=old, new_string=new)]

    def tool(self, name, **arguments):
        return calls(f"mcp__erstwhile__{name}", **arguments)


class Codex(Program):
    """Its default model calls every tool from a script."""

    name, title, command = "codex", "Codex", "codex"

    def prepare(self):
        provider = f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{URL}/v1"\nwire_api = "responses"\n'
        self.machine.write(".codex/config.toml", f'model_provider = "scripted"\n\n{provider}')
        return {}

    def arguments(self, prompt, *more):
        return ["exec", "--sandbox", "danger-full-access", *more, prompt]

    def script(self, tool, argument):
        return calls("exec", freeform=f"text(await tools.{tool}({json.dumps(argument)}))")

    def shell(self, command):
        return self.script("exec_command", {"cmd": command})

    def edit(self, name, old, new):
        return [
            self.script("apply_patch", f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch")
        ]

    def tool(self, name, **arguments):
        return self.script(f"mcp__erstwhile__{name}", arguments)


class GeminiCli(Program):
    name, title, command = "gemini", "Gemini CLI", "gemini"

    def prepare(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.machine.write("moved/.gemini/settings.json", settings)
        self.machine.write("moved/.gemini/trustedFolders.json", {str(self.machine.project): "TRUST_FOLDER"})
        self.machine.harness.env["GEMINI_CLI_HOME"] = str(self.machine.home / "moved")
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL}

    def arguments(self, prompt, *more):
        return ["--model", "gemini-2.5-flash", "--allowed-tools", "run_shell_command,replace", *more, "-p", prompt]

    def shell(self, command):
        return calls("run_shell_command", command=command)

    def edit(self, name, old, new):
        return [calls("replace", file_path=name, old_string=old, new_string=new, instruction="Change it.")]

    def tool(self, name, **arguments):
        return calls(f"mcp_erstwhile_{name}", **arguments)


class OpenCode(Program):
    """Set to ask before any tool but its own, as a careful user has it."""

    name, title, command = "opencode", "OpenCode", "opencode"

    def prepare(self):
        provider = {"anthropic": {"options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"}}}
        settings = {"provider": provider, "model": "anthropic/claude-sonnet-4-5"}
        settings["permission"] = {"*": "ask", "bash": "allow", "edit": "allow", "read": "allow", "task": "allow"}
        self.machine.write(".config/opencode/opencode.jsonc", f"// Comments are allowed here.\n{json.dumps(settings)}")
        return {"npm_config_offline": "true", "OPENCODE_DISABLE_MODELS_FETCH": "1"}

    def arguments(self, prompt, *more):
        return ["run", prompt, *more]

    def shell(self, command):
        return calls("bash", command=command, description="Run it")

    def edit(self, name, old, new):
        return [calls("edit", filePath=name, oldString=old, newString=new)]

    def tool(self, name, **arguments):
        return calls(f"erstwhile_{name}", **arguments)


PROGRAMS = ClaudeCode, Codex, GeminiCli, OpenCode
