"""An agent that recalls an earlier conversation. Needs the `openai-agents` extra.

The SDK's scripted model stands in for a real one, so this runs with no key. Leave out `model=` to use your own.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from erstwhile import Memory
from erstwhile.integrations.openai_agents import ErstwhileSession, recall_tool

set_tracing_disabled(True)
script = ScriptedModel(
    [
        [assistant_message("Noted.")],
        [function_call("recall", {"question": "Who do we buy our flour from?"}, call_id="call_1")],
        [assistant_message("Stonebridge Farm.")],
    ]
)

with TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
    agent = Agent(name="Baker's assistant", tools=[recall_tool(memory, scope="ada")], model=script)
    monday, friday = (ErstwhileSession(day, memory, scope="ada") for day in ("monday", "friday"))
    Runner.run_sync(agent, "We buy our flour from Stonebridge Farm.", session=monday)
    result = Runner.run_sync(agent, "Who do we buy our flour from?", session=friday)
    print("The tool returned:", result.new_items[1].output, sep="\n")
