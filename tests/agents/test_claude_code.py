"""What only Claude Code does, with the real program. The project and conversations are invented."""

import json
import sys
import uuid
from collections import Counter
from pathlib import Path

import pytest
from real_agents import ClaudeCode, Machine
from scripted_model import calls, says

from erstwhile import Memory

BUILD, FIX, UNRELATED = "sh build.sh", "sh seed.sh", "sh deliver.sh"
REVERT, COMMIT = "git restore oven.py", "git commit -am 'Lengthen the menu'"
REQUEST = "Get the build working, then let the oven take more trays and lengthen the menu."
REASON = "I am reverting oven.py, because a second tray leaves the loaves raw in the middle."
RULE = "Never edit prices.py without asking me first."
OUTCOME = "Understood, I will ask first."


class Bakery(Machine):
    """A machine on which Claude Code is set up."""

    def __init__(self, harness):
        super().__init__(harness)
        self.claude = ClaudeCode(self).set_up()

    def read(self, name):
        return [calls("Read", file_path=str(self.project / name))]

    def edit(self, name, old, new):
        return [calls("Edit", file_path=str(self.project / name), old_string=f"= {old}", new_string=f"= {new}")]

    def talk(self, session, prompt, steps, closing, *, resume=False):
        """What reached the model between each of `steps` and its next reply, by the step's name."""
        self.harness.warm()
        arguments = self.claude.arguments(prompt, "--resume" if resume else "--session-id", session)
        requests = self.claude.play(arguments, [*steps.values(), [says(closing)]])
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
            self.stop_resident()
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


HOST = """
import json, subprocess, sys

claude = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
send = lambda **message: print(json.dumps(message), file=claude.stdin, flush=True)
send(type="user", message={"role": "user", "content": "Set up the mailer."})
turns = 0
for message in map(json.loads, claude.stdout):
    if message["type"] == "control_request":
        given = message["request"]["input"]
        answers = {one["question"]: "Beanstalkd, we already run it" for one in given.get("questions", [])}
        allowed = {"behavior": "allow", "updatedInput": given | ({"answers": answers} if answers else {})}
        response = {"subtype": "success", "request_id": message["request_id"], "response": allowed}
        send(type="control_response", response=response)
    if (turns := turns + (message["type"] == "result")) == 2:
        break
claude.stdin.close()
sys.exit(claude.wait())
"""
"""Stands where the terminal would: it types a prompt, answers questions, and waits for one more turn."""


def test_an_answer_in_the_picker_is_the_operators_and_a_scheduled_prompt_is_not(bakery):
    bakery.harness.warm()
    options = [{"label": name, "description": name} for name in ("Redis", "RabbitMQ")]
    question = {"question": "Which queue?", "header": "Queue", "multiSelect": False, "options": options}
    scheduled = "Top priority: check the deploy. " + "Then check it again. " * 60
    replies = [[calls("AskUserQuestion", questions=[question])]]
    replies += [[calls("CronCreate", cron="* * * * *", prompt=scheduled, recurring=False)]]
    arguments = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    arguments += ["--permission-mode", "default", "--permission-prompt-tool", "stdio"]
    replies += [[says("It is set up.")], [says("The deploy is fine.")]]
    *_, woken = bakery.claude.play(arguments, replies, driver=[sys.executable, "-c", HOST])
    assert "Top priority" in _news(woken)
    bakery.harness.until(lambda: {"Which queue?", "The deploy is fine."} <= set(bakery.harness.texts()))
    with Memory(bakery.harness.db) as memory:
        typed = [one.text for one in memory.records() if one.source == "operator"]
        assert typed == ["Set up the mailer.", "Beanstalkd, we already run it"]
        assert not memory.priorities.open()
