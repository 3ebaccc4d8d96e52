"""The session, beside the SDK's own and under its runner."""

import asyncio

import pytest

# The folder tests/agents can be imported as `agents` too, so ask for a module that only the SDK has.
pytest.importorskip("agents.testing", reason="needs the openai-agents extra")

import agents
from agents.testing import ScriptedModel, assistant_message

from erstwhile import ErstwhileError
from erstwhile.integrations.openai_agents import ErstwhileSession

CALL = "call_Qx7Lm2Vt9Rb4Nc8Kd1Pz6Wy3"
ITEMS = [
    {"role": "user", "content": "yes"},
    {"role": "user", "content": "yes"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAAB" + "x9Kq2LmZ7-_vR4tY" * 12},
    {"type": "function_call", "call_id": CALL, "name": "weather", "arguments": "{}"},
    {"type": "function_call_output", "call_id": CALL, "output": "Rain"},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Rain in 東京."}]},
]


async def answers(session):
    await session.add_items(ITEMS[:3])
    await session.add_items(ITEMS[3:])
    seen = [await session.get_items(limit) for limit in (None, 0, 2, 99)]
    seen += [await session.pop_item(), await session.get_items()]
    await session.add_items(ITEMS[-1:])
    seen.append(await session.get_items(2))
    await session.clear_session()
    return [*seen, await session.get_items(), await session.pop_item()]


@pytest.mark.parametrize("forget", [True, False])
def test_it_answers_as_the_sdks_own_session_does(memory, forget):
    others = [memory.remember("Another's turn.", session="s", scope=scope) for scope in (None, "ada/x", "bob")]
    own = ErstwhileSession("s", memory, scope="ada", forget=forget)
    assert asyncio.run(answers(own)) == asyncio.run(answers(agents.SQLiteSession("s")))
    assert [one for one in memory.records() if one.state == "current"] == others
    assert len(list(memory.records())) == (3 if forget else 11)


def test_the_runner_replays_the_conversation_and_recall_finds_it(memory):
    model = ScriptedModel([[assistant_message("Noted.")], [assistant_message("Seven.")]])
    agent = agents.Agent(name="assistant", model=model)
    for prompt in ("The shop opens at seven.", "And when was that?"):
        asyncio.run(agents.Runner.run(agent, prompt, session=ErstwhileSession("s", memory)))
    assert [item["role"] for item in model.calls[1].input] == ["user", "assistant", "user"]
    best = memory.recall("When does the shop open?").hits[0]
    assert (best.text, best.source, best.session) == ("The shop opens at seven.", "operator", "s")


def test_items_go_in_together_or_not_at_all(memory):
    session = ErstwhileSession("s", memory)
    with pytest.raises(ErstwhileError, match="limit"):
        asyncio.run(session.add_items([ITEMS[0], {"type": "function_call_output", "output": "x " * 600_000}]))
    assert asyncio.run(session.get_items()) == []


def test_a_bound_memory_keeps_a_session_inside_its_scope(memory):
    ada, bob = (ErstwhileSession("monday", memory.within(name)) for name in ("ada", "bob"))
    said = [{"role": "user", "content": "No sesame, please."}]
    asyncio.run(ada.add_items(said))
    assert asyncio.run(bob.pop_item()) is None
    asyncio.run(bob.clear_session())
    assert asyncio.run(ada.get_items()) == said
    with pytest.raises(ErstwhileError, match="outside"):
        ErstwhileSession("monday", memory.within("bob"), scope="ada")
