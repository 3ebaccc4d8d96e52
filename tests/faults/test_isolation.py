"""Nothing done in a sibling scope changes anything that a read returns, even a score. The texts are invented."""

import json
import os
import re
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from faults.support import sees
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from erstwhile import ErstwhileError, Memory
from erstwhile.features import PATHS
from erstwhile.types import plain

START = datetime(2025, 3, 1, 9, tzinfo=UTC)
NOW = datetime(2999, 1, 1, tzinfo=UTC)
CANARY = "Quillfeather"
# Look-alikes: a shared prefix, the characters either side of "/", pattern wildcards, and another case.
SCOPES = [None, "a", "a/x", "a/x/deep", "a/y", "a/x0", "a/x.", "a/xy", "a/_", "a/%", "a/X", "b"]
TEXTS = [
    "Marta Lind leads the Osprey project with {}.",
    "The Osprey database runs on port 5433, says {}.",
    "The Osprey database now runs on port 6544 instead of 5433, says {}.",
    "The Osprey deploy failed yesterday because {} let ticket INC-113 lapse.",
    "I moved to Lisbon on 2 March with {}.",
    "Remind me tomorrow at 9 to call {}.",
    "My top priority is the {} audit.",
]
QUESTIONS = [
    "Which port does the Osprey database use?",
    "Why did the deploy fail on 2 March 2025?",
    "Who works with Marta Lind on the project that had INC-113?",
    "What did Ada say just after I moved to Lisbon?",
    f"What do we know of {CANARY}?",
]
turns = st.lists(st.tuples(st.sampled_from(TEXTS), st.integers(0, 99), st.integers(0, 99)), min_size=4, max_size=9)


def live_in(memory, scopes, name, script):
    """Use every kind of write, under the same sessions, keys and events as everyone else. Returns what was made."""
    made = []
    for text, place, hour in script:
        scope = scopes[place % len(scopes)]
        said = {"at": START + timedelta(hours=hour), "scope": scope, "source": "operator"}
        for speaker, words in (("Ada", text.format(name)), (name, text.format("Pat"))):
            made.append(memory.remember(words, speaker=speaker, session="shared", kind="message", **said))
    cause = made[-1]
    chat = [{"role": "user", "content": f"I'm allergic to peanuts. I live in Leeds with {name}."}]
    memory.add(chat, session="shared", scope=scope, at=START, meta={"topic": "home"})
    memory.remember(f"{name} has locker 7.", ref="locker", meta={"topic": "home"}, **said)
    memory.profile.pin(memory.update(ref="locker", text=f"{name} has locker 8.", scope=scope), scope=scope)
    made.append(memory.remember(f"So {name} rolled it back.", caused_by=cause.id, **said))
    made.append(memory.remember(f"{name} rolled it forward.", supersedes=made[-1].id, wait=False, **said))
    made.append(memory.beliefs.add(f"{name} prefers short reports.", subject="Osprey", support=cause.id, **said))
    memory.facts.set("owner", name, **said)
    memory.facts.set("letters", len(name), **said)
    memory.facts.set(name, "present", **said)
    memory.intentions.add(f"Write to {name}", due=START, scope=scope)
    memory.intentions.add(f"Thank {name}", on_event="release", scope=scope)
    memory.intentions.add(f"Warn {name}", when={"key": "letters", "op": "==", "value": len(CANARY)}, scope=scope)
    memory.priorities.pin(f"Keep {name} informed", scope=scope)
    memory.work.save(session="shared", goal=f"Help {name}", plan=[f"Meet {name}"], scope=scope)
    memory.consolidate()
    return made


def everything_seen_from(memory, scope, own):
    here = {"scope": scope, "now": NOW}
    seen = {
        "records": list(memory.records(scope=scope)),
        "around": [memory.around(record.id, **here) for record in own],
        "versions": [memory.links.versions(record.id, **here) for record in own],
        "what if": [memory.what_if(record.id, **here) for record in own],
        "links": memory.links.list(scope=scope),
        "beliefs": memory.beliefs.all(**here),
        "facts": [memory.facts.all(**here), memory.facts.history("owner", **here)],
        "neighbourhood": memory.neighbourhood("Osprey", **here),
        "intentions": [memory.intentions.all(scope=scope), memory.intentions.due(**here)],
        "priorities": memory.priorities.open(**here),
        "work": [memory.work.latest(**here), memory.work.items(**here)],
        "handover": memory.handover(**here),
        "context": memory.context(QUESTIONS[0], **here),
        "chat": memory.context([{"role": "user", "content": "Order the satay."}], **here),
        "profile": memory.profile(**here),
        "where": memory.recall("Who has a locker?", where={"topic": "home"}, **here),
        "ref": memory.get(ref="locker", scope=own[-1].scope),
        "scopes": memory.scopes(scope=scope),
        "agenda": memory.recall("Whom did I promise to write to?", **here),
        "answer": memory.ask(QUESTIONS[0], **here),
        "filters": memory.recall(QUESTIONS[0], session="shared", speaker=["Ada", CANARY], **here),
        "as of": memory.recall(QUESTIONS[0], as_of="2025-03-03", **here),
        "between": memory.recall(QUESTIONS[1], between=("2025-03-01", "2025-03-04"), **here),
    }
    for number, question in enumerate(QUESTIONS):
        seen[question] = memory.recall(question, k=50, **here)
        seen |= {(path, number): memory.recall(question, paths=[path], **here) for path in PATHS if number < 4}
    return plain(seen)


@settings(max_examples=int(os.environ.get("ERSTWHILE_TEST_EXAMPLES", "2")), phases=[Phase.generate])
@given(reader=st.sampled_from(["a/x", "a/_", "a/%", "a/x/deep"]), ours=turns, theirs=turns)
def test_a_sibling_scope_changes_nothing_that_a_reader_sees(new_location, reader, ours, theirs):
    # Only what was written at or under the reader: an intention at an ancestor rightly hears from all below it.
    visible = [reader, f"{reader}/inner"]
    hidden = [scope for scope in SCOPES if not sees(reader, scope)]
    with Memory(new_location(), off=["tracing"]) as memory:
        foreign = live_in(memory, hidden, CANARY, [(TEXTS[n % len(TEXTS)], n, 11 * n) for n in range(10)])
        memory.remember(TEXTS[1].format("everyone"), at=START)
        own = live_in(memory, visible, "Robin", [(text, 0, 24 * day) for day, text in enumerate(TEXTS[:5])] + ours)
        memory.catch_up()
        before = everything_seen_from(memory, reader, own[-5:])
        assert before[QUESTIONS[0]]["hits"] and before["intentions"][1] and before["links"]

        foreign += live_in(memory, hidden, CANARY, theirs)
        memory.intentions.signal("release", scope=foreign[-1].scope)
        memory.intentions.tick(scope=foreign[-1].scope)
        memory.retire(foreign[1].id)
        memory.forget(foreign[0].id)
        memory.remember(f"{CANARY} has no vector yet.", scope=hidden[0], wait=False)
        after = everything_seen_from(memory, reader, own[-5:])
        for name in before:
            assert after[name] == before[name], name

        del after[QUESTIONS[-1]]["reading"], after[QUESTIONS[-1]]["missing"]  # these repeat the question
        with tempfile.TemporaryDirectory() as folder:
            memory.export(Path(folder, "mine.jsonl"), scope=reader)
            shown = json.dumps([*after.values()]) + Path(folder, "mine.jsonl").read_text()
        assert re.findall(f"(?i).{{0,80}}{CANARY}", shown) == []

        assert memory.get(foreign[-1].id, scope=reader) is None
        for call in (memory.around, memory.what_if, memory.retire, memory.links.versions):
            with pytest.raises(ErstwhileError):
                call(foreign[-1].id, scope=reader)
        memory.forget(scope=reader)
        assert memory.get(foreign[-1].id) and memory.recall(QUESTIONS[0], scope=reader).hits[0].scope is None
