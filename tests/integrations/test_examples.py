"""Each example runs as it is."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from mock_llm import says, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPECTED = {
    "many_users": (
        "httpx",
        """peanuts and cashews."]\nDeleted 4 records of Bob's. Still here: ['customers/ada']""",
    ),
    "with_asyncio": ("asyncio", "Stonebridge Farm.\nOrders close at 18:00"),
    "with_langgraph": ("langgraph", "allergic to sesame.\nbob: Which food must I avoid? -> I don't know."),
    "with_openai_agents": ("agents.testing", "We buy our flour from Stonebridge Farm."),
}


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_runs(example):
    package, expected = EXPECTED[example.stem]
    pytest.importorskip(package, reason=f"needs {package}")
    done = subprocess.run([sys.executable, example], capture_output=True, encoding="utf-8", timeout=300)
    assert expected in done.stdout, done.stderr


def test_the_application_shows_a_configured_llm_only_the_customers_own_memories():
    with serving() as llm:
        llm.answer = lambda _: says("Certainly.")
        environment = os.environ | {"ERSTWHILE_LLM_URL": llm.url}
        command = [sys.executable, EXAMPLES / "many_users.py"]
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=300)
    assert "assistant: Certainly." in done.stdout, done.stderr
    adas, bobs = (request["messages"][0]["content"] for _, _, request in llm.requests[-2:])
    assert ("peanuts" in adas, "Leeds" in adas, "peanuts" in bobs, "Leeds" in bobs) == (True, False, False, True)
