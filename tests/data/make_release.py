"""Write `format-N/`: a store on each database, its export, and what erstwhile returned from it. All of it is invented.

Run this with a release that brings a new format, and never again after: the files stand for users' old stores.
It needs `ERSTWHILE_TEST_POSTGRES`, `pg_dump` and the models.

    PYTHONPATH=tests python tests/data/make_release.py
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from postgres_support import schema_of, scratch_location
from promises.released import DATA, IMPORTS, SCHEMA, original_folder, snapshot

from erstwhile import Memory
from erstwhile.agenda.watcher import Watcher
from erstwhile.server.tokens import Tokens
from erstwhile.store.migrations import latest_format

SCOPE = "ada/bakery"
QUESTIONS = {
    "Do we buy flour from Stonebridge Farm?": SCOPE,
    "What happened in BAKE-113?": SCOPE,
    "Where does the shed key hang?": "ada/garden",
    "Why did the printer retry?": None,
    "Who likes lychees?": "mem0",
}


class Recorder:
    """Makes writes, and notes them so that tests can repeat them."""

    def __init__(self, memory):
        self.memory, self.remembered, self.facts = memory, [], []

    def note(self, text, **arguments):
        record = self.memory.remember(text, **arguments)
        self.remembered.append([record.id, {"text": text, **arguments}])
        return record

    def say(self, text, at, **more):
        said = {"speaker": "Ada", "session": "s1", "source": "operator", "kind": "message", "scope": SCOPE}
        return self.note(text, at=at, **(said | more))

    def fact(self, key, value, at, **more):
        self.facts.append({"key": key, "value": value, "at": at, "scope": SCOPE} | more)
        self.memory.facts.set(**self.facts[-1])


def records(memory, writes):
    say = writes.say
    old = say("We buy our flour from Harlow Mill.", "2025-02-03", ref="flour-1", meta={"tags": ["flour", 1.5, None]})
    new = say("We now buy our flour from Stonebridge Farm.", "2025-06-02", supersedes=old.id)
    say("Their flour comes from abroad.", "2025-06-03", source="external", speaker=None, supersedes=new.id)
    cause = say("The payment webhook timed out (BAKE-113).", "2025-04-18", speaker="assistant", source="tool")
    say("We baked forty buns too many. 多すぎた 🍞\u2028\n\tSorry!", "2025-04-19", caused_by=cause.id)
    say("The oven is out of order this week.", "2025-05-01", ttl="7d")
    say("The lease runs for a century.", "2025-05-01", ttl="36500d", source="verified", kind="note")
    say(" ".join(f"Shelf {n} holds the tins for loaf number {n * 7}." for n in range(30)), "2025-05-03", kind="doc")
    memory.retire(say("Try a blue awning.", "2025-05-02").id)
    memory.restore(memory.retire(say("Try a chalk board.", "2025-05-02").id).id)
    wrong = say("The mixer is green.", "2025-05-05", supersedes=say("The fridge is grey.", "2025-05-04").id)
    memory.links.undo(next(link.id for link in memory.links.list() if link.later.id == wrong.id))
    say("Good morning.", "2025-05-06")
    say("Good morning.", "2025-05-06", speaker="Bram", session="s2")
    writes.note("Ada's sister is called Maud.", at="1969-07-20T20:17:40.000001Z")
    writes.note("The shed key hangs by the door.", ref="shed", scope="ada/garden")
    writes.note("Rain is good for trade.", at="2025-03-01", kind="belief", source="inferred", scope="ada")
    say("The order listing stopped at page_token=abc123XYZ789 again.", "2025-05-07")
    say("The order login is password=Summer(2024)! for now.", "2025-05-08", ref="login")
    say("For the order report run mysql -pS3cr3tPw9 first.", "2025-05-09")
    memory.beliefs.add("Ada prefers local suppliers.", subject="Ada", support=[new.id], at="2025-06-04", scope=SCOPE)
    memory.beliefs.add("Bram is on a diet.", subject="Bram", ttl="30d", at="2025-01-04", scope=SCOPE)


def facts(writes):
    writes.fact("cutoff", 20, "2025-02-03")
    writes.fact("cutoff", {"hour": 18}, "2025-09-15", valid_from="2025-09-01")
    writes.fact("cutoff", 19.5, "2025-10-01", valid_from="2025-05-01")
    writes.fact("cutoff", "noon", "2025-10-02", source="external")
    writes.fact("van", None, "2025-03-01", valid_to="2025-04-01")
    writes.fact("orders", 250, "2025-03-01", scope="ada")
    for month, colour in enumerate(("red", "blue", "red"), 1):
        writes.fact("door", colour, f"2025-0{month}-01", scope="ada/garden")


def noticed(memory):
    changes = [
        ("I live in Berlin.", "I moved to Lisbon last week."),
        ("The till's timeout is 30 seconds.", "We raised the till's timeout to 60 seconds."),
        ("I drive a Fiat.", "I sold the Fiat and now drive a Volvo."),
        ("I work at Quill Books.", "I now work at Harbour Press."),
        ("Our standup is at 9:00.", "Our standup has moved to 10:30."),
    ]
    for texts in changes:
        for text, at in zip(texts, ("2025-01-10", "2025-07-10"), strict=True):
            memory.remember(text, at=at, speaker="Bram", source="operator", scope="bram")
    memory.consolidate(budget=4)
    first, second, *_ = memory.links.list(basis="noticed", scope="bram")
    memory.links.confirm(first.id)
    memory.links.undo(second.id)


def agenda(memory):
    intentions, priorities, work = memory.intentions, memory.priorities, memory.work

    def add(text, **more):
        return intentions.add(text, scope=SCOPE, **more).id

    first = add("Order rye", due="2025-07-01T09:00Z", at="2025-06-20")
    intentions.tick("2025-07-02")
    intentions.complete(first)
    add("Pay the miller", due="2025-08-01T09:00Z", at="2025-06-20", after=first)
    intentions.complete(add("Clean the mixer", due="every Monday at 7"))
    add("Tell the customers", on_event="deploy")
    add("Thank the inspector", on_event="inspection")
    intentions.signal("inspection", scope=SCOPE)
    add("Hire a driver", when={"key": "orders", "op": ">", "value": 200})
    intentions.trigger(add("Sharpen the knives"))
    intentions.snooze(add("Paint the door", due="2025-08-02T09:00Z"), "2125-01-01")
    dropped = add("Buy a second van")
    add("Insure the second van", after=dropped)
    intentions.cancel(dropped)
    Watcher(memory.engine, lambda delivery: False).step()
    priorities.close(priorities.pin("Stop duplicate orders", scope=SCOPE).id, evidence="commit 4f2a9c1")
    priorities.pin("Keep the allergen labels right", scope=SCOPE)
    for text in ("I'll send the invoice tomorrow at 10:00.", "The leaking roof is our top priority."):
        memory.remember(text, source="operator", kind="message", session="s3", scope=SCOPE)
    work.save(session="s1", goal="Launch deliveries", plan=["Draw zones", "Price them", "Print maps"], scope=SCOPE)
    work.save(session="s1", in_progress=["Draw zones"], delegates=["Bram"], artifacts=["zones.svg"], scope=SCOPE)
    work.save(session="s1", plan=["Draw zones", "Price them"], done=["Price them"], scope=SCOPE)
    work.save(session="s3", in_progress=["Price them"], scope=SCOPE)
    memory.handover(session="s2", scope=SCOPE)


def hooks(location, folder, scratch):
    """Play `hooked.jsonl` to the hook. The transcript that the events name is empty, so only the hook stores it."""
    (transcript := Path(scratch, "stock.jsonl")).touch()
    env = {"ERSTWHILE_DB": location, "ERSTWHILE_IDLE_SECONDS": "0", "ERSTWHILE_HOOK_SECONDS": "60"}
    for turn in map(json.loads, (folder / "hooked.jsonl").read_text("utf-8").splitlines()):
        said = turn["message"]["content"]
        event = {"session_id": turn["sessionId"], "cwd": turn["cwd"], "transcript_path": str(transcript)}
        if turn["type"] == "user":
            event |= {"hook_event_name": "UserPromptSubmit", "prompt": said}
        else:
            event |= {"hook_event_name": "Stop", "last_assistant_message": said[0]["text"]}
        command = [sys.executable, "-m", "erstwhile", "hook"]
        env |= {"XDG_STATE_HOME": scratch}
        subprocess.run(command, input=json.dumps(event).encode(), env=os.environ | env, check=True, capture_output=True)


def imports(memory, folder):
    handbook = folder / "handbook.md"
    edited, state = handbook.read_text("utf-8"), handbook.stat()
    for text, age in ((edited.replace("at seven", "at eight"), 86_400), (edited, 0)):
        handbook.write_text(text, "utf-8")
        os.utime(handbook, (state.st_mtime - age,) * 2)
        memory.ingest(handbook, scope=SCOPE)
    for name, scope in IMPORTS:
        result = memory.ingest(folder / name, scope=scope)
        assert not result.problems, result
        assert result.added or name in ("handbook.md", "hooked.jsonl"), name
        assert not result.added or name != "hooked.jsonl"


def forgetting(memory, writes):
    """Every imported text with "marzipan" goes, as does the middle of a chain. One record is then remembered again."""
    gone = {"text": "The marzipan is in the safe.", "at": "2025-01-01", "scope": SCOPE}
    memory.remember(**gone)
    first = memory.remember("Buns cost 80p.", at="2025-01-02", scope=SCOPE)
    middle = memory.remember("Buns cost 90p with marzipan.", at="2025-01-03", scope=SCOPE, supersedes=first.id)
    memory.remember("Buns cost a pound.", at="2025-01-04", scope=SCOPE, supersedes=middle.id)
    memory.forget(search="marzipan")
    memory.forget(memory.remember("The cat is called Crumpet.", at="2025-01-05", scope=SCOPE).id)
    writes.note("The cat is called Crumpet.", at="2025-01-05", scope=SCOPE)
    return gone


def make(location, scratch):
    with Memory(location) as memory, original_folder() as folder:
        writes = Recorder(memory)
        records(memory, writes)
        facts(writes)
        noticed(memory)
        agenda(memory)
        hooks(location, folder, scratch)
        hooked = sum(1 for _ in memory.records(session="stock"))
        assert hooked == 6, hooked
        imports(memory, folder)
        forgotten = forgetting(memory, writes)
        token = Tokens(memory).add("garden", scope="ada/garden", read_only=True)
        memory.context("Who supplies our flour?", session="s2", scope=SCOPE)
        recalls = [[text, scope, memory.recall(text, scope=scope).hits[0].id] for text, scope in QUESTIONS.items()]
        writes.note("This note still waits for its vectors.", at="2025-05-10", scope=SCOPE, wait=False)
    with Memory(location) as memory:
        now = (datetime.now(UTC) + timedelta(minutes=1)).isoformat()
        returned = {"now": now, "snapshot": snapshot(memory, now), "recalls": recalls, "token": token}
        returned |= {"remembered": writes.remembered, "facts": writes.facts, "forgotten": forgotten}
        returned["log"] = [entry.question for entry in memory.trace.queries()]
        export = memory.export(Path(scratch, "export.jsonl")).path.read_bytes()
    return {"export.jsonl": export, "returned.json": json.dumps(returned, indent=1).encode()}


def dump(location):
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema", schema_of(location)]
    script = subprocess.check_output([*command, os.environ["ERSTWHILE_TEST_POSTGRES"]]).decode()
    # Only psql, or only a recent server, understands these lines.
    script = re.sub(r"(?m)^(\\(un)?restrict |SET transaction_timeout ).*", "", script)
    return script.replace(schema_of(location), SCHEMA).encode()


def main():
    os.environ["ERSTWHILE_TZ"] = "UTC"
    with tempfile.TemporaryDirectory() as scratch, scratch_location(os.environ["ERSTWHILE_TEST_POSTGRES"]) as url:
        path = Path(scratch, "memory.db")
        made = {
            "sqlite": make(str(path), scratch) | {"store.db": path.read_bytes()},
            "postgres": make(url, scratch) | {"store.sql": dump(url)},
        }
    for database, files in made.items():
        (folder := DATA / f"format-{latest_format()}" / database).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
