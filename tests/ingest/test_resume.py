"""A growing transcript is read on from where it was left, with the result of one import. The talk is invented."""

import json
import os
import random
import time
from itertools import count

import pytest
from ingest.histories import AT, claude, said, tool

from erstwhile import Memory
from erstwhile.index import batches
from erstwhile.ingest import log, spool, turns
from erstwhile.ingest.json_items import read_line
from erstwhile.store import imports
from erstwhile.types import present
from erstwhile.upkeep import captured

PROMPTS = ("ok", "ok", "go on", "Is the crème ready? 🥐", "窯は熱い")
PARTS = ("Done.", "Done.", "Looking into it.", "Voilà, c'est prêt.")
COMMANDS = ("make test", "make bake")


def times():
    return (f"2026-03-04T{10 + n // 3600}:{n // 60 % 60:02}:{n % 60:02}Z" for n in count())


def talk(chance, exchanges=8):
    """Each exchange's prompt and the parts of its reply."""
    return [(chance.choice(PROMPTS), chance.choices(PARTS, k=chance.randint(1, 3))) for _ in range(exchanges)]


def claude_lines(chance, exchanges):
    names, lines = map(str, count()), [{"type": "mode", "sessionId": "s1"}]
    for prompt, parts in exchanges:
        branch = chance.choice([{}, {"gitBranch": "rye"}, {"gitBranch": "spelt"}])
        lines.append(claude(next(names), "user", prompt, cwd=f"/gone/{len(lines)}", **branch))
        for part in parts:
            for _ in range(chance.randrange(3)):
                how = chance.choice([("Bash", {"command": chance.choice(COMMANDS)}), ("Edit", {"file_path": "a.py"})])
                call, result = tool(next(names), *how, "burnt", failed=chance.random() < 0.4)
                queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and the fan"}}
                lines += [
                    call,
                    *[queued] * (chance.random() < 0.1),
                    *[result] * (how[0] == "Edit" or len(lines) % 5 > 0),
                ]
            lines.append(claude(next(names), "assistant", [{"type": "text", "text": part}]))
        if chance.random() < 0.3:
            lines.append(chance.choice([line for line in lines if "uuid" in line]))  # resuming repeats lines
    return [line | {"timestamp": at} for line, at in zip(lines, times(), strict=False)]


def codex_lines(chance, exchanges):
    names, events = map(str, count()), chance.random() < 0.8
    lines = [("session_meta", {"id": "s1", "forked_from_id": "s0"}), ("turn_context", {"cwd": "/gone/bakery"})]

    def say(role, text):
        lines.append(("response_item", {"type": "message", "role": role, "content": [{"text": text}]}))
        kind = "user_message" if role == "user" else "agent_message"
        lines.extend([("event_msg", {"type": kind, "message": text})] * events)

    for prompt, parts in exchanges:
        say("user", prompt)
        for part in parts:
            call = {"call_id": next(names), "arguments": json.dumps({"command": chance.choice(COMMANDS)})}
            lines.append(("response_item", call | {"type": "function_call"}))
            output = f"Exit code: {chance.randrange(2)}\nOutput:\nburnt"
            lines.append(("response_item", call | {"type": "function_call_output", "output": output}))
            say("assistant", part)
    return [{"timestamp": at, "type": kind, "payload": one} for (kind, one), at in zip(lines, times(), strict=False)]


def gemini_lines(chance, exchanges):
    names, clock = map(str, count()), times()
    context = {"id": "context", "type": "user", "content": "<session_context>\n - /gone/bakery\n"}
    lines = [{"sessionId": "s1", "projectHash": "abcdef12", "startTime": AT}, {"$set": {"messages": [context]}}]
    for prompt, parts in exchanges:
        lines.append({"id": next(names), "timestamp": next(clock), "type": "user", "content": prompt})
        for part in parts:
            reply = {"id": next(names), "timestamp": next(clock), "type": "gemini", "content": part}
            call = {"id": next(names), "name": "shell", "args": {"command": chance.choice(COMMANDS)}}
            lines += [reply, {"$set": {"lastUpdated": AT}}]
            for status in ("executing", chance.choice(["success", "error"])):
                lines.append(reply | {"toolCalls": [call | {"status": status, "resultDisplay": "burnt"}]})
        latest = {line["id"]: line for line in lines if "id" in line}
        if chance.random() < 0.2:
            lines.append({"$set": {"messages": [one | {"id": next(names)} for one in latest.values()]}})
        if chance.random() < 0.2:
            lines.append(chance.choice(list(latest.values())) | {"tokens": 5})
    return lines


AGENTS = (claude_lines, codex_lines, gemini_lines)


def encoded(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def contents(memory, origin="origin"):
    store = memory.engine.store
    records = store.rows(f"SELECT id, at, speaker, session, source, scope, ref, {origin}, meta, text FROM records")
    return set(records), set(store.rows("SELECT key, id FROM record_keys JOIN records ON n = record"))


def capture(memory, exchanges, path, start):
    for place, (prompt, parts) in enumerate(exchanges):
        for after, (kind, text) in enumerate([("prompt", prompt), ("reply", "\n\n".join(parts))]):
            event = spool.Event(kind, start + 2 * place + after, "s1", "/gone/bakery", text, transcript=str(path))
            spool.put(spool.folder(memory.location), event)
    captured.drain(memory.engine)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def put_to_rest(path):
    os.utime(path, (time.time() - 7200,) * 2)


@pytest.fixture
def lines_read(monkeypatch):
    read = []
    monkeypatch.setattr(log, "read_line", lambda stream: read.append(1) or read_line(stream))
    return read


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "6"))))
@pytest.mark.parametrize("agent", AGENTS)
def test_any_cuts_give_what_one_import_gives(agent, seed, plain_memory, no_models, save, tmp_path, monkeypatch):
    chance, path, start = random.Random(seed), save("s1.jsonl", b""), present()
    exchanges = talk(chance)
    data = encoded(agent(chance, exchanges))
    hooked = [(prompt, [f"Step {n}.{i}." for i in range(len(parts))]) for n, (prompt, parts) in enumerate(exchanges)]
    if seed % 3 == 1:
        data = encoded(agent(chance, hooked))
    elif seed % 3 == 2:
        monkeypatch.setattr(turns, "_LINES_BETWEEN_PAUSES", 2)
    line_ends = [place + 1 for place, byte in enumerate(data) if byte == 10]
    inside_characters = [place for place, byte in enumerate(data) if 0x80 <= byte < 0xC0]
    cuts = [*chance.sample(line_ends, 20), *chance.sample(range(len(data)), 6), *inside_characters[::9], len(data)]
    with Memory(tmp_path / "whole.db", settings=no_models) as whole:
        for memory in (plain_memory, whole) if seed % 3 == 1 else ():
            capture(memory, hooked[:5], path, start)
        for cut in sorted(cuts):
            append(path, data[path.stat().st_size : cut])
            plain_memory.ingest(path, wait=False)
        put_to_rest(path)
        followed, once = plain_memory.ingest(path, wait=False), whole.ingest(path, wait=False)
        origin = "NULL" if agent is gemini_lines else "origin"  # Gemini writes one message on several lines
        assert contents(plain_memory, origin) == contents(whole, origin)
    assert (followed.added + followed.unchanged, followed.problems) == (once.added + once.unchanged, [])


@pytest.mark.parametrize("agent", AGENTS)
def test_a_new_turn_costs_the_same_lines_and_state_in_a_long_transcript(agent, memory, save, lines_read):
    costs = []
    for length in (5, 100):
        chance = random.Random(1)
        lines = agent(chance, [("ok", ["Done."])] * length)
        lines = [line for line in lines[2:] if "$set" not in line and "tokens" not in line]
        head = agent(random.Random(1), [("ok", ["Done."])])[:2]
        data = encoded(head + lines)
        path = save(f"{length}.jsonl", data[:-200])
        memory.ingest(path, scope=str(length), wait=False)
        append(path, data[-200:])
        lines_read.clear()
        memory.ingest(path, scope=str(length), wait=False)
        costs.append(len(lines_read))
    assert 0 < max(costs) < 30
    assert max(len(point) for (point,) in memory.engine.store.rows("SELECT point FROM resume_points")) < 600


def test_one_long_exchange_is_not_read_again_from_its_prompt(plain_memory, save, lines_read):
    work = [line for n in range(300) for line in tool(f"t{n}", "Bash", {"command": f"make {n}"}, "")]
    path = save("a.jsonl", [claude("1", "user", "go"), *work])
    plain_memory.ingest(path)
    append(path, encoded([claude("2", "assistant", "Done.")]))
    lines_read.clear()
    assert plain_memory.ingest(path).added == 1
    assert len(lines_read) < 110


def numbered(*texts, first=0):
    return [claude(f"{text}{n}", ("user", "assistant")[n % 2], text) for n, text in enumerate(texts, first)]


@pytest.mark.parametrize("texts", [("aa",), ("aa", "BB", "cc", "dd"), ("AA", "bb", "cc", "dd", "ee", "ff")])
@pytest.mark.parametrize("replaced", [False, True])
def test_a_truncated_rewritten_or_replaced_file_is_read_from_the_top(plain_memory, save, texts, replaced):
    path = save("a.jsonl", numbered("aa", "bb", "cc", "dd"))
    plain_memory.ingest(path)
    save("new.jsonl", numbered(*texts)).replace(path) if replaced else save("a.jsonl", numbered(*texts))
    os.utime(path, (time.time() + 1,) * 2)
    result = plain_memory.ingest(path)
    assert (result.added + result.unchanged, result.problems) == (len(texts), [])
    assert {text for _, text in said(plain_memory)} == {"aa", "bb", "cc", "dd", *texts}


def test_a_call_is_stored_once_with_its_failure_or_when_no_result_can_come(plain_memory, save):
    call, result = tool("t", "Bash", {"command": "make"}, "burnt", failed=True)
    path = save("a.jsonl", [claude("1", "user", "go"), call])
    assert plain_memory.ingest(path).added == 1
    append(path, encoded([result, tool("u", "Bash", {"command": "reboot"}, "")[0]]))
    assert plain_memory.ingest(path).added == 1
    put_to_rest(path)
    plain_memory.ingest(path)
    assert [text for _, text in said(plain_memory)] == ["go", "Ran: make\nFailed: burnt", "Ran: reboot"]


def test_a_rewind_past_the_resume_point_reads_from_the_top(plain_memory, save):
    prompts = [{"id": name, "timestamp": AT, "type": "user", "content": "ok"} for name in "abcd"]
    path = save("a.jsonl", [{"sessionId": "g", "startTime": AT}, *prompts[:3]])
    plain_memory.ingest(path)
    append(path, encoded([{"$rewindTo": "b"}, prompts[3]]))
    result = plain_memory.ingest(path)
    assert result.added + result.unchanged == 2


def test_the_resume_point_holds_no_text_and_goes_with_its_file(plain_memory, save):
    edit = tool("t", "Edit", {"file_path": "quince.py"}, "")
    lines = [claude("quince", "user", "quince", session="quince", gitBranch="quince", cwd="/gone/quince"), *edit * 60]
    path = save("a.jsonl", lines)
    plain_memory.ingest(path)
    store = plain_memory.engine.store
    ((point,),) = store.rows("SELECT point FROM resume_points")
    assert json.loads(point)["point"]["state"]["changed"]
    assert "quince" not in point
    plain_memory.forget(origin=path)
    assert store.rows("SELECT 1 FROM resume_points UNION ALL SELECT 1 FROM resume_counts") == []


@pytest.mark.parametrize(("module", "step"), [(batches, "commit"), (imports, "save_resume_point")])
def test_an_import_that_breaks_off_leaves_the_point_behind_its_rows(plain_memory, save, monkeypatch, module, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    path = save("a.jsonl", numbered("aa", "bb"))
    plain_memory.ingest(path)
    append(path, encoded(numbered("cc", "dd", "ee", "ff", first=2)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, interrupt)
        plain_memory.ingest(path)
    plain_memory.ingest(path)
    assert [text for _, text in said(plain_memory)] == ["aa", "bb", "cc", "dd", "ee", "ff"]


def test_two_importers_of_one_file_do_not_count_a_turn_twice(plain_memory, no_models, save, tmp_path):
    path = save("a.jsonl", numbered(*["ok"] * 4))
    plain_memory.ingest(path)
    append(path, encoded(numbered(*["ok"] * 6, first=4)))
    plain_memory.ingest(path, progress=lambda *_: plain_memory.ingest(path))
    append(path, encoded(numbered(*["ok"] * 4, first=10)))
    plain_memory.ingest(path)
    with Memory(tmp_path / "whole.db", settings=no_models) as whole:
        whole.ingest(path)
        assert contents(plain_memory) == contents(whole)
