"""Each example runs as it is."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPECTED = {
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
