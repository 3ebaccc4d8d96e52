"""Damaged input gets a result or a clear error, in bounded time and memory, and leaves the store sound.

Each parser is fuzzed in a process of its own. ERSTWHILE_TEST_EXAMPLES multiplies the cases. A failure names its seed;
to play it again: `PYTHONPATH=tests python -m faults.test_fuzzing TARGET FIRST_SEED COUNT EMPTY_FOLDER`.
"""

import ast
import gzip
import io
import json
import os
import resource
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import pytest
from faults import mutations
from faults.support import whole_texts
from ingest.histories import FORMATS

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.agents import events, responder
from erstwhile.ingest import spool
from erstwhile.language import dates, instants
from erstwhile.language.secrets import mask
from erstwhile.types import present
from erstwhile.upkeep import captured

TESTS = Path(__file__).resolve().parents[1]
HANG_SECONDS, MOST_MEMORY = 30, 2 << 30
ZONES = [UTC, *map(ZoneInfo, ["America/New_York", "Pacific/Apia", "Australia/Lord_Howe"])]
NOWS = [(2026, 4, 15, 14), (2026, 3, 8, 6), (2024, 2, 29), (2011, 12, 30, 9), (1000, 1, 2), (9000, 12, 30)]
RULE_PARTS = [
    *("INTERVAL=2", "INTERVAL=7", "COUNT=3", "COUNT=10000", "UNTIL=20270101", "WKST=SU", "BYEASTER=0", "BYSETPOS=-1"),
    *("BYSETPOS=9", "BYMONTH=2", "BYMONTHDAY=30", "BYYEARDAY=366", "BYWEEKNO=53", "BYDAY=MO,TH", "BYDAY=5FR"),
    *("BYHOUR=23", "BYMINUTE=1,59", "BYSECOND=7"),
]
SIGNS = {"session_id": "s", "cwd": "bakery", "transcript_path": "claude.jsonl", "turn_id": "1"}
HOOKS = [
    {"hook_event_name": "SessionStart", "source": "compact"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "Do you remember the oven? Remind me on 3 May at 9"},
    {"hook_event_name": "Stop", "last_assistant_message": "I'll fix it by Friday 17:00", "stop_hook_active": False},
    {"hook_event_name": "SubagentStop", "agent_id": "a1", "agent_type": "Explore"},
    {"hook_event_name": "PreCompact", "trigger": "manual"},
    *(
        {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given, "tool_response": result}
        for name, given, result in [
            ("TodoWrite", {"todos": [{"content": "Knead", "status": "in_progress"}]}, {}),
            ("TaskCreate", {"subject": "Shape"}, {"task": {"id": 1}}),
            ("TaskUpdate", {"taskId": "1", "status": "completed"}, {}),
            ("ExitPlanMode", {"plan": "# Bake\nSlowly"}, {}),
            ("Write", {"file_path": "notes.md"}, {"success": True}),
            ("shell", {"command": ["git commit -m rye", "*** Add File: notes.md"]}, {}),
            ("Task", {"description": "Taste", "run_in_background": True}, {"agentId": "a1"}),
        ]
    ),
]


@cache
def histories():
    """The name and bytes of a file in each format."""
    found = []
    for name, (content, _) in FORMATS.items():
        values = content if name.endswith(".jsonl") else [content]
        text = content if isinstance(content, str) else "".join(json.dumps(value) + "\n" for value in values)
        found.append((name, text.encode()))
    for path in sorted([*TESTS.glob("data/imported/**/*.*"), *TESTS.parent.glob("examples/history/*.jsonl")]):
        data = path.read_bytes()
        found.append((path.name, json.dumps(json.loads(data)).encode() if path.suffix == ".json" else data))
    return found


@cache
def exported(settings):
    """The lines of an export in each format."""
    Path("old.jsonl").write_bytes(gzip.decompress((TESTS / "data/format-1/sqlite/export.jsonl.gz").read_bytes()))
    with Memory("exported.db", settings=settings) as memory:
        memory.ingest("old.jsonl", wait=False)
        memory.export("new.jsonl")
    return [Path(name).read_bytes().splitlines(keepends=True) for name in ("old.jsonl", "new.jsonl")]


@cache
def sentences(*names):
    """Every line of the texts in some of the language tests."""
    nodes = [node for name in names for node in ast.walk(ast.parse((TESTS / "language" / name).read_bytes()))]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return sorted({line.partition(" =>")[0] for text in texts for line in text.splitlines() if len(line) > 4})


@cache
def secret_texts():
    lines = (TESTS.parent / "benchmarks/secrets/development.jsonl").read_bytes().splitlines()
    return [*(json.loads(line)["text"] for line in lines), *sentences("test_secrets.py")]


def reworded(random, texts):
    text = random.choice(texts)
    for _ in range(random.randint(1, 3)):
        text = mutations.of_words(random, text, texts)
    return text


def ingest(memory, name, data, **options):
    Path(name).write_bytes(data)
    with suppress(ErstwhileError):
        memory.ingest(name, wait=False, **options)


def zipped(random, members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members:
            archive.writestr(zipfile.ZipInfo(name), data, random.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
    return packed.getvalue()


def files(random, memory):
    name, data = random.choice(histories())
    options = random.choice([{}, {}, {"scope": "shop"}, {"dry_run": True}])
    data = mutations.of_file(random, data)
    if random.random() < 0.1:
        data = mutations.of_bytes(random, data.decode(errors="replace").encode(random.choice(["utf-16", "gb18030"])))
    ingest(memory, name, data, **options)


def zips(random, memory):
    name, data = random.choice(histories())
    name = reworded(random, [name, f"projects/é/memory/{name}"]).encode(errors="replace").decode()[:5000]
    packed = mutations.of_bytes(random, zipped(random, [(name, data[:200])]))
    ingest(memory, "a.zip", random.choice([packed, zipped(random, [("inner.zip", packed)])]))


def transcripts(random, memory):
    """A damaged transcript is imported as it grows, and at last rewritten."""
    name, data = random.choice([found for found in histories() if found[0].startswith(("claude.", "codex", "gemini"))])
    name, data = f"{random.getrandbits(32)}-{name}", mutations.of_file(random, data * 2)
    for size in sorted(random.choices(range(len(data) + 1), k=2)):
        ingest(memory, name, data[:size])
    ingest(memory, name, data)
    ingest(memory, name, mutations.of_file(random, data))


def exports(random, memory):
    """A few rows of one table are damaged, and merged with the records that they refer to."""
    header, *lines = random.choice(exported(memory.engine.settings))
    table = random.choice(sorted({line.partition(b",")[0] for line in lines}))
    chosen = random.choices([line for line in lines if line.startswith(table)], k=3)
    named = [line for line in lines if line not in chosen and any(id in b"".join(chosen) for id in ids_on(line))]
    parts = [header, b"".join(named), b"".join(chosen)]
    damaged = 0 if random.random() < 0.05 else 2
    parts[damaged] = mutations.of_file(random, parts[damaged])
    ingest(memory, "export.jsonl", b"".join(parts), dry_run=random.random() < 0.1)
    memory.handover()
    memory.context("What is still to do in the canteen?", session="next")
    memory.export("again.jsonl", overwrite=True)


@cache
def ids_on(line):
    return [id.encode()] if isinstance(id := json.loads(line).get("id"), str) else []


def times(random, _):
    text = reworded(random, sentences(random.choice(["test_dates.py", "test_dates_due.py", "test_anchors.py"])))
    now, zone = datetime(*random.choice(NOWS), tzinfo=UTC), random.choice(ZONES)
    for mention in dates.find_dates(text, now, zone=zone, question=random.random() < 0.5):
        assert mention.start <= mention.end  # Samoa skipped a day
    dates.find_anchor(text)
    dates.find_due(text, now=now, zone=zone)
    with suppress(ErstwhileError):
        due = dates.parse_due(text, now=now, zone=zone)
        if due.repeat and (following := dates.next_occurrence(due.repeat, due.at, due.at, zone)):
            assert following > due.at
    text = reworded(random, sentences("test_instants.py"))
    with suppress(ErstwhileError):
        assert 999 <= instants.parse_time(instants.file_time(text), field="at", zone=zone).year <= 9001
    with suppress(ErstwhileError):
        assert instants.parse_duration(text, field="ttl").total_seconds() > 0


def recurrences(random, _):
    frequency = random.choice(["SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"])
    rule = ";".join([f"FREQ={frequency}", *random.sample(RULE_PARTS, random.randint(1, 4))])
    rule = reworded(random, [rule]) if random.random() < 0.5 else rule
    first, after = (datetime(*random.choice(NOWS), tzinfo=UTC) for _ in range(2))
    with suppress(ErstwhileError):
        following = dates.next_occurrence(rule, first, after, random.choice(ZONES))
        assert following is None or following > after


def secrets(random, _):
    masked = mask(reworded(random, secret_texts()))
    assert mask(masked) == masked or len(masked) > 1000  # an endless argument is masked a piece at a time


def hooks(random, memory):
    given = mutations.of_file(random, json.dumps(SIGNS | random.choice(HOOKS)).encode())
    if (report := events.read(given, present(), str(Path.cwd()))) and stays_here(report.event):
        report.keep(memory.location)
        json.loads(responder.respond(memory, report) or "{}")
        assert spool.waiting(spool.folder(memory.location)) == []


def spooled(random, memory):
    event = events.read(json.dumps(SIGNS | random.choice(HOOKS)).encode(), present(), "").event
    spool.put(spool.folder(memory.location), event)
    (path,) = spool.waiting(spool.folder(memory.location))
    path.write_bytes(mutations.of_file(random, path.read_bytes()))
    with suppress(ErstwhileError):
        if not stays_here(spool.read(path)):
            path.unlink()
    captured.settle(memory.engine)
    assert not path.exists()


def stays_here(event):
    """Whether every file that the event names, and so would have read, is in the test's own folder."""
    names = [event.folder, event.transcript, *event.documents]
    return all(Path(os.path.normpath(Path.cwd() / name)).is_relative_to(Path.cwd()) for name in names)


CASES = {
    **{files: 160, zips: 100, transcripts: 20, exports: 40, hooks: 60, spooled: 60},
    **{times: 300, recurrences: 60, secrets: 300},
}
TARGETS = {target.__name__: target for target in CASES}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gets_a_result_or_a_clear_error(name, tmp_path):
    count = CASES[TARGETS[name]] * int(os.environ.get("ERSTWHILE_TEST_EXAMPLES", "1"))
    command = [sys.executable, "-m", "faults.test_fuzzing", name, "0", str(count), tmp_path]
    env = os.environ | {"PYTHONPATH": str(TESTS), "HOME": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, f"{count} cases\n"), done.stderr[-5000:]
    assert 'File "' not in done.stderr  # a hook logs the failures that it survives


def hung(*_):
    sys.exit(f"a case took more than {HANG_SECONDS} seconds of processor time")


def prepare(folder):
    os.chdir(folder)
    Path("bakery").mkdir()
    for name, data in histories():
        Path("bakery", name).write_bytes(data)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    signal.signal(signal.SIGPROF, hung)
    return Settings(cache=Path("no-models").resolve(), models=None, offline=True)


def fuzz(name, first, count, folder):
    """Play the cases, in a new store for every twenty."""
    settings, seeds = prepare(folder), range(int(first), int(first) + int(count))
    for start in range(0, len(seeds), 20):
        with Memory(f"{start}.db", settings=settings) as memory:
            for seed in seeds[start : start + 20]:
                signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
                try:
                    TARGETS[name](Random(seed), memory)
                except BaseException:
                    print("seed", seed)
                    raise
        whole_texts(f"{start}.db")
    print(len(seeds), "cases")


if __name__ == "__main__":
    fuzz(*sys.argv[1:])
