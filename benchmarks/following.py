"""The process time that one more turn costs as a transcript grows. The talk is invented, and nothing is encoded.

python benchmarks/following.py [--agent claude-code] [--megabytes 1,10,25,50] [--turns 20]

`ingest` calls `Memory.ingest` again; `watch` is one round of `ingest --watch`; `resident` stores the prompt and reply
that hooks report and then follows the transcript; `cold` does that in a new process, whose start-up is included.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import click

from erstwhile.agents.responder import open_cold
from erstwhile.ingest import spool, watch
from erstwhile.store import hooks
from erstwhile.types import present
from erstwhile.upkeep import captured

OUTPUT = "tray 12 baked, 220 °C, even crumb\n" * 250
COLD = (
    "import sys; from erstwhile.agents.responder import open_cold; from erstwhile.upkeep.captured import settle\n"
    "with open_cold(sys.argv[1]) as memory: settle(memory.engine)"
)
Lines = list[dict[str, object]]


def claude_code(n: int, prompt: str, reply: str, folder: str) -> Lines:
    call = {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": f"bake {n}"}}
    result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": OUTPUT}
    said = [("user", prompt), ("assistant", [call]), ("user", [result]), ("assistant", reply)]
    return [
        {"type": role, "uuid": f"{n}-{i}", "sessionId": "s", "cwd": folder, "message": {"role": role, "content": what}}
        for i, (role, what) in enumerate(said)
    ]


def codex(n: int, prompt: str, reply: str, folder: str) -> Lines:
    arguments = json.dumps({"command": f"bake {n}"})
    said = [
        ("session_meta", {"id": "s", "cwd": folder}),
        ("event_msg", {"type": "user_message", "message": prompt}),
        ("response_item", {"type": "function_call", "call_id": f"t{n}", "arguments": arguments}),
        ("response_item", {"type": "function_call_output", "call_id": f"t{n}", "output": OUTPUT}),
        ("event_msg", {"type": "agent_message", "message": reply}),
    ]
    return [{"type": kind, "payload": payload} for kind, payload in said[bool(n) :]]


def gemini(n: int, prompt: str, reply: str, folder: str) -> Lines:
    call = {"id": f"t{n}", "name": "shell", "args": {"command": f"bake {n}"}, "resultDisplay": OUTPUT}
    answer: dict[str, object] = {"id": f"a{n}", "type": "gemini", "content": reply}
    lines: Lines = [
        {"sessionId": "s", "projectHash": "abcdef12"},
        {"id": f"p{n}", "type": "user", "content": prompt},
        answer,
        answer | {"toolCalls": [call]},
    ]
    return lines[bool(n) :]


AGENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini}


class Session:
    """A transcript and the store that follows it."""

    def __init__(self, agent: str, folder: Path) -> None:
        self.agent, self.path, self.turns = AGENTS[agent], folder / "s.jsonl", 0
        self.memory = open_cold(str(folder / "memory.db"))
        self.path.touch()

    def turn(self) -> tuple[str, str]:
        n, at = self.turns, datetime.now(UTC).isoformat()
        prompt, reply = "go on" if n % 3 else f"Bake batch {n} and report.", f"Batch {n} came out well."
        with self.path.open("a", encoding="utf-8") as file:
            for line in self.agent(n, prompt, reply, str(self.path.parent)):
                print(json.dumps(line | {"timestamp": at}, ensure_ascii=False), file=file)
        self.turns += 1
        return prompt, reply

    def report(self, prompt: str, reply: str) -> None:
        for kind, text in (("prompt", prompt), ("reply", reply)):
            event = spool.Event(kind, present(), "s", str(self.path.parent), text, transcript=str(self.path))
            spool.put(spool.folder(self.memory.location), event)

    def grow(self, size: float) -> None:
        """Add turns up to a size, with as many notes of them as hooks would have left."""
        store = self.memory.engine.store
        with store.writing():
            while self.path.stat().st_size < size:
                for kind, text in zip(("prompt", "reply"), self.turn(), strict=True):
                    hooks.note(store, "s", present(), [(kind, ""), ("turn", text), (f"{kind} wording", text)])
        self.memory.ingest(self.path, wait=False)

    def cost(self, step: Callable[[], object], turns: int, *, hooked: bool = False) -> float:
        """The median milliseconds of `step` after a new turn."""
        costs = []
        for _ in range(turns):
            said = self.turn()
            if hooked:
                self.report(*said)
            started = processor_time()
            step()
            costs.append((processor_time() - started) * 1000)
        return statistics.median(costs)


def processor_time() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(session: Session, turns: int) -> list[float]:
    memory, roots = session.memory, [session.path]
    changes = watch.watch(memory.engine, roots, watch.stamps(roots), scope="", wait=False, interval=0)
    cold = [sys.executable, "-c", COLD, memory.location]
    return [
        session.cost(lambda: memory.ingest(session.path, wait=False), turns),
        session.cost(lambda: next(changes), turns),
        session.cost(lambda: captured.settle(memory.engine), turns, hooked=True),
        session.cost(lambda: subprocess.run(cold, check=True), 3, hooked=True),
    ]


@click.command()
@click.option("--agent", "agents", type=click.Choice(list(AGENTS)), multiple=True, default=list(AGENTS))
@click.option("--megabytes", default="1,10,25,50")
@click.option("--turns", default=20)
def main(agents: tuple[str, ...], megabytes: str, turns: int) -> None:
    """Print milliseconds of process time for each appended turn."""
    click.echo(f"{'agent':<12}{'MB':>4}{'turns':>7}{'ingest':>9}{'watch':>9}{'resident':>9}{'cold':>9}")
    for agent in agents:
        with tempfile.TemporaryDirectory() as folder:
            session = Session(agent, Path(folder).resolve())
            with session.memory:
                for size in megabytes.split(","):
                    session.grow(float(size) * 1e6)
                    costs = "".join(f"{cost:9.1f}" for cost in measure(session, turns))
                    click.echo(f"{agent:<12}{size:>4}{session.turns:>7}{costs}")


if __name__ == "__main__":
    main()
