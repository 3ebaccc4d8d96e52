"""Time `erstwhile mcp` from its start to its first answer and to its list of tools, against a bare import.

python benchmarks/mcp_start.py [--starts 7]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

import click

from erstwhile.agents import channel, cold
from erstwhile.agents.commands import own_program

BAR = 2.5
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def bare_import() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numpy, onnxruntime"], check=True)
    return time.perf_counter() - started


def start(folder: str) -> tuple[float, float]:
    """Seconds until `initialize` is answered, and until `tools/list` is."""
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        [*own_program(), "mcp", "--project"], cwd=folder, stdin=pipe, stdout=pipe, text=True
    ) as server:

        def send(method: str, **fields: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

        send("initialize", id=1, params=HELLO)
        assert "result" in json.loads(server.stdout.readline())
        answered = time.perf_counter() - started
        send("notifications/initialized")
        send("tools/list", id=2)
        assert json.loads(server.stdout.readline())["result"]["tools"]
        return answered, time.perf_counter() - started


@click.command()
@click.option("--starts", default=7, show_default=True, help="How many in a row. The first finds no resident process.")
def main(starts: int) -> None:
    """The exit status is 1 if the median first answer misses the bar."""
    with tempfile.TemporaryDirectory(prefix="ew") as folder:
        os.environ.update(ERSTWHILE_DB=f"{folder}/memory.db", ERSTWHILE_RUNTIME=folder, ORT_DISABLE_TELEMETRY="1")
        try:
            rounds = [(bare_import(), *start(folder)) for _ in range(starts)]
        finally:
            if address := channel.address(channel.resolve(None)):
                cold.stop_resident(address)
    bare, answered, listed = map(median, zip(*rounds, strict=True))
    print(f"import numpy, onnxruntime: {bare:.3f} s")
    for name, (answer, tools) in {"first start": rounds[0][1:], f"median of {starts}": (answered, listed)}.items():
        print(f"{name}: answer {answer:.3f} s ({answer / bare:.2f}x), tools {tools:.3f} s ({tools / bare:.2f}x)")
    sys.exit(answered > BAR * bare)


if __name__ == "__main__":
    main()
