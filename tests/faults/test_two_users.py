"""Two users take turns at every call, route, tool and adapter, and neither sees or changes anything of the other's.

The calls are those of test_within.py and server/test_limits.py, which fail when one has no case. The seed chooses the
two scopes, the order and who acts. `ERSTWHILE_TEST_EXAMPLES` runs more seeds. The texts are invented.
"""

import asyncio
import inspect
import json
import os
import random
import re
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import pytest
from fastapi.testclient import TestClient
from faults.test_within import CHANGES, OTHERS, READS, outcome
from neighbours import CHAT, NOWHERE, QUESTION, REF, TOPIC, as_if_nowhere, chat, furnish, rows_of_others
from server.test_limits import ANSWERS, over_mcp, requests, tool_calls

from erstwhile import AsyncMemory
from erstwhile.server.app import create_app
from erstwhile.server.tokens import Tokens

SEEDS = range(int(os.environ.get("ERSTWHILE_TEST_EXAMPLES", "1")))
# One name starts the other, and goes on with a character that sorts before or after "/", or that a pattern would take.
NAMES = [("ada", "ada2"), ("ada", "ada.b"), ("ada", "ada0"), ("a_", "a_b"), ("a%", "a%b"), ("ada", "ada b")]
WORDS = "Zanzibar", "Timbuktu"
_WITH_IDS = "records", "intentions", "priorities", "work_items"


@dataclass
class User:
    scope: str
    word: str
    ids: Any = None


@dataclass
class Step:
    """`run` takes the user who acts and the ids to aim at. It says whether the call succeeded, and all that it told."""

    name: str
    run: Any
    aimed: bool = False
    """Whether it names ids, for which the other user's must be like those that do not exist."""


class Awaited:
    """An `AsyncMemory`, or a part of one, with each call run to its end."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return Awaited(getattr(self._target, name))

    def __call__(self, *arguments, **options):
        async def finish(pending):
            return [one async for one in pending] if inspect.isasyncgen(pending) else await pending

        result = asyncio.run(finish(self._target(*arguments, **options)))
        return Awaited(result) if isinstance(result, AsyncMemory) else result


def library_steps(opened, *, bound):
    def run(case, user, at):
        scope = inspect.signature(case).parameters.get("scope")
        named = {"scope": user.scope} if scope or not bound else {}
        error, told = outcome(case, opened.within(user.scope) if bound else opened, at, **named)
        return error is None, told

    for name, case in (READS | CHANGES | OTHERS).items():
        if bound or len(inspect.signature(case).parameters) == 3:
            yield Step(name, partial(run, case), name not in OTHERS)


def within(memory, *_):
    return library_steps(memory, bound=True)


def scope_argument(memory, *_):
    return library_steps(memory, bound=False)


def asynchronous(memory, *_):
    return library_steps(Awaited(AsyncMemory(memory)), bound=True)


def served(memory, users, stack):
    """A client, and each scope's headers."""
    tokens = {
        one.scope: Tokens(memory).add(one.word.lower(), scope=one.scope, highest_source="operator") for one in users
    }
    client = TestClient(create_app(memory, token="the-owner's-own-token"), base_url="http://127.0.0.1:8377")
    return stack.enter_context(client), {scope: {"Authorization": f"Bearer {token}"} for scope, token in tokens.items()}


def routes(memory, users, stack):
    client, headers = served(memory, users, stack)
    selections = {"session": "s"}, {"search": "peanuts"}, {"before": "2999-01-01"}, {"origin": "/notes"}
    variants = [
        *((name, {"json": {"question": QUESTION, "where": TOPIC}}) for name in ("recall", "ask")),
        ("context", {"json": {"messages": CHAT, "where": TOPIC, "budget": 50_000}}),
        ("context", {"json": {"prompt": QUESTION, "session": "s", "budget": 50_000}}),
        ("add_messages", {"json": {"messages": CHAT, "session": "s", "meta": TOPIC}}),
        ("remember", {"json": {"text": "The locker is shut.", "ref": REF, "supersedes": REF}}),
        *((name, {"params": {"where": json.dumps(TOPIC)}}) for name in ("list_records", "export")),
        ("export", {"params": {"format": "markdown"}}),
        *(("forget", {"json": one}) for one in (*selections, {"where": TOPIC, "versions": True, "echoes": True})),
    ]

    def run(name, variant, user, at):
        reply = client.request(**dict(requests(client, at))[name] | variant, headers=headers[user.scope])
        return reply.is_success or reply.status_code == ANSWERS[name][2], reply.text

    for name, variant in [*((name, {}) for name in ANSWERS), *variants]:
        aimed = ANSWERS[name][0] == 404 and not variant
        yield Step(f"{name} {variant}", partial(run, name, variant), aimed)


def tools(memory, users, stack):
    client, headers = served(memory, users, stack)

    def run(group, place, user, at):
        name, arguments = tool_calls(at)[group][place]
        result = over_mcp(client, "tools/call", {"name": name, "arguments": arguments}, headers[user.scope])
        return not result.get("isError"), json.dumps(result)

    return [
        Step(name, partial(run, group, place), aimed=group == 0 or name == "around")
        for group, calls in enumerate(tool_calls(users[0].ids))
        for place, (name, _) in enumerate(calls)
    ]


def adapter_steps(adapter, cases, make):
    """`make` takes a user and gives their adapter. Each puts their own word in before every step."""
    public = {name for name, _ in inspect.getmembers(adapter, inspect.isfunction) if not name.startswith("_")}
    assert public == {name.split()[0] for name in cases}

    def run(case, user, _):
        result = case(make(user))
        return True, repr(asyncio.run(result) if inspect.isawaitable(result) else result)

    return [Step(name, partial(run, case)) for name, case in cases.items()]


def langgraph_store(memory, users, _):
    base = pytest.importorskip("langgraph.store.base", reason="needs the langgraph extra")
    from erstwhile.integrations.langgraph import ErstwhileStore

    space = ("memories",)
    arguments = {
        "get": ((space, "plan"), {"refresh_ttl": True}),
        "put": ((space, "plan", {"text": "Elsewhere."}), {}),
        "delete": ((space, "plan"), {}),
        "search": (((),), {"query": QUESTION, "limit": 100}),
        "search filter": ((space,), {"filter": TOPIC}),
        "list_namespaces": ((), {}),
        "batch": (([base.SearchOp(()), base.PutOp(space, "plan", None), base.GetOp(space, "plan")],), {}),
    }
    cases = {
        prefix + name: methodcaller(prefix + name.split()[0], *given, **options)
        for name, (given, options) in arguments.items()
        for prefix in ("", "a")
    }

    def make(user):
        store = ErstwhileStore(AsyncMemory(memory.within(user.scope)))
        store.put(space, "plan", {"text": f"The launch plan is in {user.word}."} | TOPIC, ttl=60)
        store.put((user.word,), "plan", TOPIC)
        return store

    for user in users:
        make(user)
    return adapter_steps(ErstwhileStore, cases, make)


def agents_session(memory, users, _):
    pytest.importorskip("agents.memory", reason="needs the openai-agents extra")
    from agents.tool_context import ToolContext

    from erstwhile.integrations.openai_agents import ErstwhileSession, recall_tool

    def search(session):
        asked = json.dumps({"question": QUESTION})
        context = ToolContext(None, tool_name="recall", tool_call_id="1", tool_arguments=asked)
        return recall_tool(session.memory, k=50).on_invoke_tool(context, asked)

    cases = {
        "add_items": lambda session: session.add_items(CHAT),
        "get_items": lambda session: session.get_items(),
        "get_items through the tool": search,
        "pop_item": lambda session: session.pop_item(),
        "clear_session": lambda session: session.clear_session(),
    }

    def make(user):
        session = ErstwhileSession("s", memory, scope=user.scope)
        asyncio.run(session.add_items([{"role": "user", "content": f"The launch plan is in {user.word}."}]))
        return session

    # Somebody with no scope at all, in a conversation of the same name, whom neither may see.
    asyncio.run(ErstwhileSession("s", memory).add_items([{"role": "user", "content": f"The plan: {' '.join(WORDS)}"}]))
    for user in users:
        make(user)
    return adapter_steps(ErstwhileSession, cases, make)


def betrayed(told, other, rows):
    """What `told` holds of the other user's word, scope and ids."""
    ids = set(re.findall(r"'([a-z2-7]{16})'", " ".join(row for table in _WITH_IDS for row in rows[table])))
    assert other.ids.priority in ids
    named = re.findall(rf"(?i){other.word}|{re.escape(other.scope)}(?=[\"'/\n\\`,)]|$)", told)
    return named + [id for id in ids if id in told]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "door",
    [within, scope_argument, asynchronous, routes, tools, langgraph_store, agents_session],
    ids=lambda door: door.__name__,
)
def test_neither_user_reaches_the_other(memory, door, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.jsonl").write_text(json.dumps({"text": "A row of the plan.", "at": "2025-01-01"}))
    chance = random.Random(f"{seed} {door.__name__}")
    users = [User(f"flats/{name}", word) for name, word in zip(chance.choice(NAMES), WORDS, strict=True)]

    def settle(user):
        user.ids = furnish(memory, user.scope, user.word)
        chat(memory, user.scope, user.word)
        memory.ingest("rows.jsonl", scope=user.scope, revive=True)

    for user in users:
        settle(user)
    with ExitStack() as stack:
        steps = list(door(memory, users, stack))
        for step in chance.sample(steps, len(steps)):
            user, other = chance.sample(users, 2)
            before = rows_of_others(memory, user.scope)
            if step.aimed:
                told = as_if_nowhere(step.run(user, other.ids)[1], other.ids)
                assert told == step.run(user, NOWHERE)[1], step.name
            succeeded, told = step.run(user, user.ids if step.aimed else other.ids)
            if step.aimed and not succeeded:  # an earlier step has used up what it needs
                user.ids = furnish(memory, user.scope, user.word)
                succeeded, told = step.run(user, user.ids)
            assert succeeded and betrayed(told, other, before) == [], (step.name, told[:500])
            assert rows_of_others(memory, user.scope) == before, step.name
            if step.name.startswith(("forget", "trace.scrub", "clear_session")):
                settle(user)
            # Anybody's call may derive what is waiting, which would look like a change.
            memory.catch_up()
            memory.profile(scope=user.scope)
