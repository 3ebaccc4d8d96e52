"""Time the prompt hook as a whole process, warm, on a copy of an existing store; and see that nothing is left running.

python benchmarks/hook_speed.py speed STORE [--prompts 200]
python benchmarks/hook_speed.py trial
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import click
import numpy as np

from erstwhile import Memory
from erstwhile.agents import channel, cold
from erstwhile.agents.commands import own_program
from erstwhile.language.projects import project_scope


class Bench:
    """A scratch store with a runtime folder of its own."""

    def __init__(self, folder: str, idle: float) -> None:
        self.folder, self.db = folder, f"{folder}/memory.db"
        os.environ.update(ERSTWHILE_DB=self.db, ERSTWHILE_RUNTIME=folder, ERSTWHILE_IDLE_SECONDS=str(idle))
        self.command = [*own_program(), "hook"]

    def event(self, name: str, session: str, **fields: str) -> bytes:
        return json.dumps({"hook_event_name": name, "session_id": session, "cwd": self.folder, **fields}).encode()

    def time(self, given: bytes) -> tuple[float, bytes]:
        started = time.perf_counter()
        output = subprocess.run(self.command, input=given, capture_output=True, check=True).stdout
        return (time.perf_counter() - started) * 1000, output

    def pid(self) -> int | None:
        return cold.resident_pid(channel.address(channel.resolve(self.db)))


def spread(milliseconds: list[float]) -> str:
    return "p50 {:.0f} ms, p95 {:.0f} ms, max {:.0f} ms".format(*np.percentile(milliseconds, [50, 95, 100]))


def copy_into_one_project(store: str, bench: Bench, count: int) -> list[str]:
    """A hook sees one project, so move the whole copy into it. Returns prompts made from its records."""
    with closing(sqlite3.connect(store)) as source, closing(sqlite3.connect(bench.db)) as copy:
        source.backup(copy)
        with copy:
            for table in ("records", "voices"):
                copy.execute(f"UPDATE OR IGNORE {table} SET scope = ?", [project_scope(bench.folder)])
        texts = [text for (text,) in copy.execute("SELECT substr(text, 1, 300) FROM records WHERE length(text) > 40")]
    return [f"What do we know about this: {text}" for text in random.Random(0).choices(texts, k=count)]


@click.group()
def main() -> None:
    """Measure the hooks."""


@main.command()
@click.argument("store", type=click.Path(exists=True, dir_okay=False))
@click.option("--prompts", default=200, show_default=True)
@click.option("--warm-up", default=10.0, show_default=True, help="Seconds for the models and the index to load.")
def speed(store: str, prompts: int, warm_up: float) -> None:
    """Time prompts and replies, ten to a session, against a copy of the SQLite file STORE."""
    with tempfile.TemporaryDirectory(prefix="ew") as folder:
        bench = Bench(folder, idle=600)
        first, *texts = copy_into_one_project(store, bench, prompts + 1)
        click.echo(f"cold prompt    {bench.time(bench.event('UserPromptSubmit', 'cold', prompt=first))[0]:.0f} ms")
        time.sleep(warm_up)
        starts, asked, replies = [], [], []
        for number, text in enumerate(texts):
            session = f"timed-{number // 10}"
            if not number % 10:
                starts.append(bench.time(bench.event("SessionStart", session, source="startup"))[0])
            asked.append(bench.time(bench.event("UserPromptSubmit", session, prompt=text)))
            replies.append(bench.time(bench.event("Stop", session, last_assistant_message=f"Reply {number}."))[0])
        click.echo(f"process start  {spread([bench.time(b'')[0] for _ in range(50)])}")
        click.echo(f"session start  {spread(starts)}")
        click.echo(
            f"prompt         {spread([took for took, _ in asked])}; {sum(bool(out) for _, out in asked)} answered"
        )
        click.echo(f"reply          {spread(replies)}")
        if pid := bench.pid():
            size = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=True).stdout
            click.echo(f"resident       {int(size) * 1024 / 1e6:.0f} MB")
            os.kill(pid, signal.SIGTERM)
            time.sleep(1)


def converse(bench: Bench, number: int) -> list[str]:
    """Two turns. Every fourth conversation dies with a hook in flight. Returns the turns that must have been kept."""
    session, said = f"conversation-{number}", []
    bench.time(bench.event("SessionStart", session, source="startup"))
    for turn in range(2):
        said += [f"Question {turn} of conversation {number}?", f"Answer {turn} of conversation {number}."]
        bench.time(bench.event("UserPromptSubmit", session, prompt=said[-2]))
        bench.time(bench.event("Stop", session, last_assistant_message=said[-1]))
    if number % 4:
        bench.time(bench.event("SessionEnd", session, reason="other"))
        return said
    with subprocess.Popen(bench.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as hook:
        hook.stdin.write(bench.event("UserPromptSubmit", session, prompt="Cut short."))
        hook.stdin.close()
        time.sleep(number / 500)
        with suppress(ProcessLookupError):
            os.killpg(hook.pid, signal.SIGKILL)
    return said


@main.command()
@click.option("--idle", default=5.0, show_default=True)
def trial(idle: float) -> None:
    """Run 40 conversations, four at a time, kill ten of them, and look for lost turns and leftover processes."""
    with tempfile.TemporaryDirectory(prefix="ew") as folder, ThreadPoolExecutor(4) as pool:
        bench = Bench(folder, idle)
        said = sorted(text for turns in pool.map(lambda number: converse(bench, number), range(40)) for text in turns)
        time.sleep(idle + 4)
        listing = subprocess.run(["ps", "-Aww", "-o", "args"], capture_output=True, text=True, check=True).stdout
        left = [line for line in listing.splitlines() if folder in line]
        with Memory(bench.db) as memory:
            stored = sorted(record.text for record in memory.records() if record.text != "Cut short.")
        click.echo(f"{len(said)} turns said, {len(stored)} stored, {len(left)} processes left")
        if left or stored != said:
            raise SystemExit(1)


if __name__ == "__main__":
    main()
