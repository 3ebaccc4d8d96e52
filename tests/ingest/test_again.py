"""Importing again adds only what is new."""

import json
import os
import signal
import subprocess
import sys
import time

from ingest.histories import CLAUDE_CODE, GEMINI, claude, codex, said

from erstwhile.ingest import importer
from erstwhile.ingest.keys import turn_key
from erstwhile.store.imports import seconds_behind


def test_an_unchanged_file_is_not_opened_and_a_grown_one_adds_its_end(memory, save, monkeypatch):
    path = save("a.jsonl", CLAUDE_CODE)
    assert memory.ingest(path.parent, dry_run=True).added == 8
    assert said(memory) == []
    assert memory.ingest(path.parent).added == 8
    with monkeypatch.context() as patch:
        patch.delattr(importer, "detect")
        assert memory.ingest(path.parent).unchanged == 8
    before = path.stat().st_mtime
    os.utime(save("a.jsonl", [*CLAUDE_CODE, claude("11", "user", "thanks")]), (before, before + 60))
    assert round(seconds_behind(memory.engine.store)) == 60
    assert seconds_behind(memory.engine.store, "elsewhere") == 0
    assert memory.ingest(path.parent).added == 1
    assert seconds_behind(memory.engine.store) == 0
    assert list(memory.intentions.open()) == []


def test_a_fork_adds_only_its_own_turns(plain_memory, save):
    plain_memory.ingest(save("a.jsonl", [claude("1", "user", "go")]))
    fork = [claude("1", "user", "go", session="s2"), claude("2", "user", "go", session="s2")]
    assert plain_memory.ingest(save("b.jsonl", fork)).added == 1
    plain_memory.ingest(save("c.jsonl", codex("c1", "plan", "done", "left", "ok", "yes")))
    assert plain_memory.ingest(save("d.jsonl", codex("c2", "plan", "done", "yes", parent="c1"))).added == 1
    assert plain_memory.ingest(save("e.jsonl", codex("c3", "plan", "done"))).added == 2


def test_turns_that_a_hook_captured_are_recognised(plain_memory, save):
    live = [("s1", "operator", "thanks\n", 0), ("c1", "operator", "ok", 1), ("g1", "agent", "Rye", 0)]
    plain_memory.remember_many({"text": turn[2], "keys": [turn_key(*turn)]} for turn in live)
    for name, content in {"a": CLAUDE_CODE, "b": codex("c1", "ok", "ok", "ok"), "c": GEMINI}.items():
        assert plain_memory.ingest(save(f"{name}.jsonl", content)).unchanged == 1


def test_a_file_can_be_in_two_scopes(plain_memory, save):
    path = save("a.jsonl", GEMINI)
    assert [plain_memory.ingest(path, scope=scope).added for scope in ("a", "b", "a")] == [2, 2, 0]


def test_an_import_killed_midway_resumes(db, plain_memory, save):
    path = save("a.jsonl", [claude(str(n), "user", f"turn {n % 50}") for n in range(6000)])
    dying = (
        "import os, sys, erstwhile\n"
        "m = erstwhile.Memory(sys.argv[1])\n"
        "m.ingest(sys.argv[2], wait=False, progress=lambda *_: any(m.records()) and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", dying, db, path]).returncode == -signal.SIGKILL
    kept = len(said(plain_memory))
    result = plain_memory.ingest(path, wait=False)
    assert 0 < kept < 6000
    assert (result.added, result.unchanged) == (6000 - kept, kept)
    assert sorted(int(record.ref) for record in plain_memory.records()) == list(range(6000))


def test_the_command_finds_histories_and_asks(run, save, plain_memory):
    home = save(".claude/projects/p/a.jsonl", CLAUDE_CODE).parents[3]
    save(".gemini/tmp/p/chats/session-1.jsonl", GEMINI)
    save(".gemini/tmp/p/logs.json", [{"role": "user", "message": "noise"}])
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    assert "Gemini CLI" in run("ingest", env=env).stdout
    assert said(plain_memory) == []
    assert "10 added" in run("ingest", "--no-wait", env=env, stdin="y\n").stdout
    assert "unknown format" in run("ingest", save("x.json", {"a": 1}), "--no-wait", status=1).stderr


def test_watch_follows_a_file_through_a_half_written_line(db, save, plain_memory):
    path = save("a.jsonl", [claude("1", "user", "first")])
    command = [sys.executable, "-m", "erstwhile", "ingest", path.parent, "--watch", "--interval", "0.05"]
    with subprocess.Popen([*command, "--no-wait", "--json", "--db", db], stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["added"] == 1
            line = json.dumps(claude("2", "user", "second")) + "\n"
            for piece in (line[:30], line[30:]):
                with path.open("a") as file:
                    file.write(piece)
                time.sleep(0.2)
            while not json.loads(watcher.stdout.readline())["added"]:
                pass
        finally:
            watcher.kill()
    assert [text for _, text in said(plain_memory)] == ["first", "second"]
