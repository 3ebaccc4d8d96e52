"""The session, beside the SDK's own and under its runner."""

import asyncio

import pytest

# The folder tests/agents can be imported as `agents` too, so ask for a module that only the SDK has.
pytest.importorskip("agents.testing", reason="needs the openai-agents extra")

import agents
from agents.testing import ScriptedModel, assistant_message

from erstwhile import AsyncMemory, ErstwhileError, Memory, Settings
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


def test_a_session_with_no_scope_is_hidden_from_other_users(memory):
    said = [{"role": "user", "content": "I am allergic to sesame."}]
    asyncio.run(ErstwhileSession("ada/../1", AsyncMemory(memory)).add_items(said))
    for other in (ErstwhileSession("ada/../1", memory, scope="bob"), ErstwhileSession("ada", memory)):
        asyncio.run(other.add_items([{"role": "user", "content": "Hello."}]))
        assert [item["content"] for item in asyncio.run(other.get_items())] == ["Hello."]
    for record in memory.records():
        seen = [hit.text for hit in memory.recall("allergic to sesame", scope=record.scope).hits]
        assert (said[0]["content"] in seen) == (record.text != "Hello.")
    assert memory.recall("allergic to sesame").hits[0].text == said[0]["content"]


def test_a_session_that_began_in_the_root_goes_on(memory):
    for item in ITEMS[:2]:
        memory.remember("yes", session="s", origin="openai-agents", meta={"item": item})
    session = ErstwhileSession("s", memory)
    asyncio.run(session.add_items(ITEMS[-1:]))
    assert asyncio.run(session.get_items(2)) == [ITEMS[1], ITEMS[-1]]
    assert [asyncio.run(session.pop_item()) for _ in range(2)] == [ITEMS[-1], ITEMS[1]]
    asyncio.run(session.clear_session())
    assert list(memory.records()) == []


def test_an_applications_masks_leave_a_conversation_fit_to_replay(tmp_path):
    with Memory(tmp_path / "m.db", settings=Settings(mask=str.upper)) as memory:
        session = ErstwhileSession("s", memory)
        asyncio.run(session.add_items([ITEMS[0], ITEMS[2], ITEMS[4]]))
        expected = [ITEMS[0] | {"content": "YES"}, ITEMS[2], ITEMS[4] | {"output": "RAIN"}]
        assert asyncio.run(session.get_items()) == expected
