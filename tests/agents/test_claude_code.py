"""The real Claude Code with our hooks, against a scripted model. The project and conversations are invented.

The program is `claude` on PATH, or the one in ERSTWHILE_TEST_CLAUDE. `.ci/run` shows how to install it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from collections import Counter
from pathlib import Path

import pytest
from scripted_model import URL, calls, play, says, why_not_isolated

from erstwhile import Memory
from erstwhile.agents import cold

CLAUDE = shutil.which(os.environ.get("ERSTWHILE_TEST_CLAUDE") or "claude")
REFUSAL = why_not_isolated()
pytestmark = [
    pytest.mark.skipif(not CLAUDE, reason="needs Claude Code: `claude` on PATH, or its path in ERSTWHILE_TEST_CLAUDE"),
    pytest.mark.skipif(bool(REFUSAL), reason=f"needs a network namespace: {REFUSAL}"),
]

FILES = {
    "build.sh": 'test -f .stock || { echo "fatal: the stock ledger is missing" >&2; exit 3; }\necho built\n',
    "seed.sh": "touch .stock\n",
    "deliver.sh": 'echo "error: courier refused the parcel label" >&2\nexit 4\n',
    ".gitignore": ".stock\n",
    **dict.fromkeys(("oven.py", "prices.py", "menu.py"), "LIMIT = 1\n"),
}
BUILD, FIX, UNRELATED = "sh build.sh", "sh seed.sh", "sh deliver.sh"
REVERT, COMMIT = "git restore oven.py", "git commit -am 'Lengthen the menu'"
REQUEST = "Get the build working, then let the oven take more trays and lengthen the menu."
REASON = "I am reverting oven.py, because a second tray leaves the loaves raw in the middle."
RULE = "Never edit prices.py without asking me first."
OUTCOME = "Understood, I will ask first."


class Bakery:
    """A git repository, and a home folder in which Claude Code is set up."""

    def __init__(self, harness):
        self.harness, self.project, self.home = harness, harness.folder / "bakery", Path(harness.env["HOME"])
        harness.env = {name: value for name, value in harness.env.items() if re.match("ERSTWHILE_(?!TEST_)", name)}
        harness.env |= {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        harness.env |= {"ERSTWHILE_DB": harness.db, "ERSTWHILE_OFFLINE": "1"}
        (self.home / ".claude").mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\nname = Baker\nemail = baker@example.com\n")
        self.project.mkdir()
        for name, text in FILES.items():
            (self.project / name).write_text(text)
        self.run("sh", "-c", "git init && git add . && git commit -m Start")
        self.run(sys.executable, "-m", "erstwhile", "setup", "claude-code", "--yes", "--no-import")
        # Claude Code has its own limit for a hook, which a busy machine must not reach either.
        settings = self.home / ".claude" / "settings.json"
        settings.write_text(re.sub(r'"timeout": \d+', '"timeout": 60', settings.read_text()))

    def run(self, *command):
        done = subprocess.run(command, cwd=self.project, env=self.harness.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def read(self, name):
        return [calls("Read", file_path=str(self.project / name))]

    def edit(self, name, old, new):
        return [calls("Edit", file_path=str(self.project / name), old_string=f"= {old}", new_string=f"= {new}")]

    def talk(self, session, prompt, steps, closing, *, resume=False):
        """What reached the model between each of `steps` and its next reply, by the step's name."""
        self.harness.warm()
        command = [CLAUDE, "-p", prompt, "--resume" if resume else "--session-id", session]
        command += ["--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Edit"]
        env = self.harness.env | {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy"}
        env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_TMPDIR": str(self.harness.folder)}
        requests = play(command, [*steps.values(), [says(closing)]], folder=self.project, env=env)
        return {name: _news(request) for name, request in zip(steps, requests[1:], strict=True)}

    def first_conversation(self):
        session = str(uuid.uuid4())
        steps = {
            "fail": bash(BUILD),
            "fix": bash(FIX),
            "succeed": bash(BUILD),
            "read oven": self.read("oven.py"),
            "oven": self.edit("oven.py", 1, 2),
            "revert": [says(REASON), *bash(REVERT)],
            "read menu": self.read("menu.py"),
            "menu": self.edit("menu.py", 1, 2),
            "commit": bash(COMMIT),
        }
        assert not _noted(self.talk(session, REQUEST, steps, "The build works and the menu is longer."))
        self.talk(session, RULE, {}, OUTCOME, resume=True)
        # No hook reports what is said between calls. It comes from the transcript, once that has rested.
        self.harness.until(lambda: REASON in self.harness.texts())
        return session

    def second_conversation(self):
        """It fails as the first did and edits every file. Each is done twice, and so is told of once at most."""
        session = str(uuid.uuid4())
        self.run("sh", "-c", "rm -f .stock && git restore .")
        steps = {"other error": bash(UNRELATED), "error": bash(BUILD), "error again": bash(BUILD)}
        steps |= {"read menu": self.read("menu.py"), "menu": self.edit("menu.py", 2, 3)}
        for name in ("oven", "prices"):
            steps |= {f"read {name}": self.read(f"{name}.py"), name: self.edit(f"{name}.py", 1, 2)}
            steps |= {f"{name} again": self.edit(f"{name}.py", 2, 3)}
        received = self.talk(session, "Prepare the shop for the weekend.", steps, "The limits are raised.")
        assert "courier refused" in received["other error"]
        assert all("stock ledger is missing" in received[name] for name in ("error", "error again"))
        assert all((self.project / name).read_text() == "LIMIT = 3\n" for name in ("menu.py", "oven.py", "prices.py"))
        return session, received

    def logged(self, session):
        """The blocks that the trace has for each of a conversation's actions, once it has the whole conversation."""
        with Memory(self.harness.db) as memory:
            self.harness.until(lambda: any(one.id == session and one.outcome for one in memory.sessions()))
            for lock in self.harness.runtime.glob("*.lock"):  # a resident process writes its queued log as it leaves
                cold.stop_resident(str(lock.with_suffix("")))
            actions = memory.trace.queries(kind="action", session=session)
        return [(Path(one.question).name, {item.block for item in one.items}) for one in reversed(actions)]


def bash(command):
    return [calls("Bash", command=command)]


def _news(request):
    """The messages that follow the model's last reply."""
    messages = request["messages"]
    last = max(place for place, message in enumerate(messages) if message["role"] == "assistant")
    return json.dumps(messages[last + 1 :])


def _noted(received):
    """The steps after which a hook added something."""
    return [name for name, text in received.items() if "hook additional context" in text]


def _stored_calls(memory):
    return [one for one in memory.records() if one.source == "tool"]


@pytest.fixture
def bakery(harness):
    return Bakery(harness)


def test_a_fix_a_reverted_attempt_and_a_rule_reach_the_model_unless_switched_off(bakery):
    bakery.first_conversation()

    session, received = bakery.second_conversation()
    assert _noted(received) == ["error", "oven", "prices"]
    for words, step in ((FIX, "error"), (REASON, "oven"), (RULE, "prices")):
        assert {name: text.count(words) for name, text in received.items() if words in text} == {step: 1}
    assert bakery.logged(session) == [(BUILD, {"fixes"}), ("oven.py", {"edit_notes"}), ("prices.py", {"edit_notes"})]

    bakery.harness.env["ERSTWHILE_OFF"] = "fixes,edit_notes"
    session, received = bakery.second_conversation()
    assert not _noted(received)
    assert not any(words in text for words in (FIX, REASON, RULE) for text in received.values())
    assert not bakery.logged(session)


def test_a_conversation_is_listed_and_each_call_is_stored_once(bakery, tmp_path):
    session = bakery.first_conversation()
    changed = [bakery.project / "oven.py", bakery.project / "menu.py"]
    (transcript,) = (bakery.home / ".claude" / "projects").glob("*/*.jsonl")
    with Memory(bakery.harness.db) as memory, Memory(tmp_path / "imported.db") as imported:
        for store in (memory, imported):
            store.ingest(transcript, wait=False)
            (listed,) = store.sessions()
            assert (listed.id, listed.request.text, listed.outcome.text) == (session, REQUEST, OUTCOME)
            assert [bakery.project / name for name in listed.files] == changed
            assert listed.commands == [BUILD, FIX, REVERT, COMMIT]
            assert listed.failures == [BUILD]
            assert listed.commits == [bakery.run("git", "rev-parse", "--short", "HEAD")]
        both, alone = _stored_calls(memory), _stored_calls(imported)
    assert Counter(one.text for one in both) == Counter(one.text for one in alone)
    assert len(both) == 8  # five commands, two edits and the commit that was made
    assert {one.origin for one in both} == {str(transcript)}  # the hooks came first: an import names the line too
