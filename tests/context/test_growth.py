"""What a turn costs as the history grows, counted in SQLite's steps and the reader's inputs."""

import apsw
import pytest

from erstwhile import Memory
from erstwhile.knowledge import unread
from erstwhile.models import Reader

RULE = "Never push to main."
STORY = "The van was late again. We unloaded it in the rain. Nobody had the key to the back door."


@pytest.fixture
def steps(monkeypatch):
    """Grows by one for every hundred instructions that SQLite runs."""
    counted = []
    hooks = [lambda connection: connection.set_progress_handler(lambda: bool(counted.append(None)), 100)]
    monkeypatch.setattr(apsw, "connection_hooks", hooks)
    return counted


@pytest.fixture
def read(monkeypatch):
    """What the reader has been given."""
    inputs, real = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda self, given: inputs.extend(given) or real(self, given))
    return inputs


def chatter(start, stop, source="agent"):
    turn = {"source": source, "kind": "message", "scope": "shop"}
    return [turn | {"text": f"ok {n}", "session": f"s{n // 50}", "at": 1_700_000_000 + n} for n in range(start, stop)]


def test_opening_a_session_and_finding_a_rule_do_not_walk_the_project(steps, db):
    def cost(session):
        memory.context("and push", session=f"warm {session}", scope="shop")
        steps.clear()
        assert RULE in memory.context("and push", session=session, scope="shop").text
        return len(steps)

    with Memory(db) as memory:
        memory.remember(RULE, source="operator", kind="message", scope="shop", at="2023-01-01")
        memory.remember_many(chatter(0, 600))
        memory.rules()
        small = cost("first")
        memory.remember_many(chatter(600, 4_000))
        memory.remember("Thanks.", source="operator", at="2023-01-02")
        memory.rules()
        assert 0 < cost("second") < 1.3 * small


def test_sessions_in_quick_succession_do_not_each_wait_on_a_long_backlog(db, read, monkeypatch):
    monkeypatch.setattr(unread, "MANY", 100)
    with Memory(db) as memory:
        memory.remember(RULE, source="operator", kind="message", at="2023-01-01")
        memory.remember_many([turn | {"text": f"{STORY} {turn['text']}"} for turn in chatter(0, 1_500, "operator")])
        assert RULE in memory.context("", session="first").text
        read.clear()
        assert RULE in memory.context("", session="second").text
        assert read == []


@pytest.mark.parametrize(
    ("prompt", "looked_up"),
    [
        ("Where did I park after I moved house?", True),
        ("Tell me where I parked after I moved house.", True),
        ("This is for a form. Where did I park after I moved house? Be brief.", True),
        ("when was I ill after I moved house", True),
        ("I slept badly after I moved house. Which pillow is best?", False),
    ],
)
def test_an_event_is_looked_up_only_for_a_prompt_that_asks(db, read, prompt, looked_up):
    with Memory(db) as memory:
        memory.remember("I moved house today.", source="operator", at="2026-03-01")
        memory.context(prompt)
    assert any(one.question == "When did I moved house?" for one in read) == looked_up
