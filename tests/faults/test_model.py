"""The public API against a simple model, through any order of calls, with two clients and reopening."""

import os
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
from faults.support import sees, under, whole_texts
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from erstwhile import ErstwhileError, Memory

START = datetime(2025, 1, 1, tzinfo=UTC)
AUTHORITY = ["external", "agent", "operator"]
WORDS = ["anchor", "barley", "cobalt", "damson"]
scopes = st.sampled_from([None, "a", "a/x", "a/y", "ab"])
sessions = st.sampled_from([None, "one", "two"])
sources, words, days = st.sampled_from(AUTHORITY), st.sampled_from(WORDS), st.integers(0, 5)
picks = st.integers(0, 999)


@dataclass
class Note:
    text: str
    at: datetime
    scope: str | None
    session: str | None
    source: str
    retired: bool = False
    replaces: str | None = None
    disputes: str | None = None

    def fields(self):
        return {name: getattr(self, name) for name in ("text", "at", "scope", "session", "source")}

    def sameness(self):
        return self.text, self.at, self.scope, self.session


def pick(things, number):
    return list(things)[number % len(things)]


class Machine(RuleBasedStateMachine):
    def __init__(self, new_location):
        super().__init__()
        self.location, self.new_location = new_location(), new_location
        self.clients = [Memory(self.location), Memory(self.location)]
        self.notes, self.forgotten, self.clock = {}, set(), count()
        self.claims, self.intentions, self.priorities, self.goals = [], {}, {}, {}

    def teardown(self):
        for client in self.clients:
            client.close()
        assert len(whole_texts(self.location)) >= len(self.notes)

    @property
    def memory(self):
        """The clients take turns, so each must see what the other did."""
        self.clients.reverse()
        return self.clients[0]

    def state(self, id):
        note, standing = self.notes[id], [other for other in self.notes.values() if not other.retired]
        if note.retired:
            return "retired"
        if any(other.replaces == id for other in standing):
            return "superseded"
        return "disputed" if note.disputes in self.notes and not self.notes[note.disputes].retired else "current"

    @initialize(rows=st.lists(st.tuples(words, days, scopes, sessions, sources), min_size=3, max_size=6))
    def begin(self, rows):
        self.remember_many(rows)

    @rule(word=words, day=days, scope=scopes, session=sessions, source=sources, wait=st.booleans())
    def remember(self, word, day, scope, session, source, wait):
        note = Note(f"Crate of {word}.", START + timedelta(day), scope, session, source)
        twins = [id for id, other in self.notes.items() if other.sameness() == note.sameness()]
        record = self.memory.remember(**note.fields(), wait=wait)
        assert [record.id] == twins if twins else record.id not in self.notes
        self.notes.setdefault(record.id, note)
        self.forgotten.discard(note.sameness())

    @rule(rows=st.lists(st.tuples(words, days, scopes, sessions, sources), max_size=4))
    def remember_many(self, rows):
        notes = [Note(f"Crate of {word}.", START + timedelta(day), *rest) for word, day, *rest in rows]
        known = {note.sameness() for note in self.notes.values()} | self.forgotten
        new = {note.sameness(): note for note in reversed(notes) if note.sameness() not in known}
        written = self.memory.remember_many([{"text": " "}, *(note.fields() for note in notes)])
        assert (written.added, len(written.problems)) == (len(new), 1)
        assert written.added + written.unchanged + written.skipped == len(rows) + 1
        for record in self.memory.records():
            if note := new.get((record.text, record.at, record.scope, record.session)):
                self.notes[record.id] = note

    @precondition(lambda self: self.notes)
    @rule(number=picks, word=words, source=sources, elsewhere=st.booleans())
    def supersede(self, number, word, source, elsewhere):
        id = pick(self.notes, number)
        old = self.notes[id]
        note = Note(f"Crate {next(self.clock)} of {word}.", old.at + timedelta(1), old.scope, None, source)
        if elsewhere:
            with pytest.raises(ErstwhileError):
                self.memory.remember(note.text, scope="elsewhere", supersedes=id)
            return
        weaker = AUTHORITY.index(source) < AUTHORITY.index(old.source)
        note.disputes, note.replaces = (id, None) if weaker else (None, id)
        self.notes[self.memory.remember(**note.fields(), supersedes=id).id] = note

    @precondition(lambda self: self.notes)
    @rule(number=picks)
    def retire_or_restore(self, number):
        id = pick(self.notes, number)
        (self.memory.restore if self.notes[id].retired else self.memory.retire)(id)
        self.notes[id].retired ^= True

    @precondition(lambda self: self.notes)
    @rule(number=picks, whole_scope=st.booleans())
    def forget(self, number, whole_scope):
        id = pick(self.notes, number)
        if whole_scope and (scope := self.notes[id].scope):
            self.memory.forget(scope=scope)
            gone = [id for id, note in self.notes.items() if under(scope, note.scope)]
            self.claims = [claim for claim in self.claims if not under(scope, claim[0])]
            for things in (self.intentions, self.priorities, self.goals):
                for key in [key for key, thing in things.items() if under(scope, thing[0])]:
                    del things[key]
        else:
            self.memory.forget(id)
            gone = [id]
        self.forgotten |= {self.notes.pop(id).sameness() for id in gone}
        assert self.memory.get(id) is None

    @rule(word=words, scope=scopes, session=sessions, history=st.booleans())
    def recall(self, word, scope, session, history):
        hits = self.memory.recall(word, k=200, scope=scope, session=session, history=history).hits
        allowed = {
            id
            for id, note in self.notes.items()
            if sees(scope, note.scope) and session in (None, note.session)
            if self.state(id) != "retired" and (history or self.state(id) != "superseded")
        }
        found = {hit.id: hit for hit in hits if "fact" not in hit.meta}
        assert len({hit.id for hit in hits}) == len(hits) and set(found) <= allowed
        assert all(hit.state == self.state(id) for id, hit in found.items())
        # Repeats of one text may be folded, and a superseded record may be held back.
        wanted = {self.notes[id].text for id in allowed if word in self.notes[id].text and self.state(id) == "current"}
        assert wanted <= {hit.text for hit in found.values()}

    @rule(word=words, day=days)
    def recall_in_the_past(self, word, day):
        now = START + timedelta(day, hours=1)
        assert all(hit.at <= now for hit in self.memory.recall(word, k=200, now=now).hits)

    @rule(value=st.integers(0, 3), day=days, scope=st.sampled_from(["a/x", "a/y"]))
    def set_fact(self, value, day, scope):
        said, start = START + timedelta(10, next(self.clock)), START + timedelta(day)
        self.memory.facts.set("depth", value, valid_from=start, at=said, scope=scope)
        self.claims.append((scope, start, said, value))
        for as_of in (START + timedelta(day, hours=1) for day in range(-1, 6)):
            held = max((claim for claim in self.claims if claim[0] == scope and claim[1] <= as_of), default=None)
            fact = self.memory.facts.get("depth", as_of=as_of, scope=scope)
            assert (fact and fact.value) == (held and held[3])

    @rule(scope=scopes, trigger=st.sampled_from(["past", "future", "event"]))
    def intend(self, scope, trigger):
        triggers = {"past": {"due": START}, "future": {"due": "2999-01-01"}, "event": {"on_event": "bell"}}
        added = self.memory.intentions.add("Oil the hinge", scope=scope, **triggers[trigger])
        self.intentions[added.id] = [scope, trigger]

    @rule(scope=scopes, signal=st.booleans())
    def tick(self, scope, signal):
        visible = {id: one for id, one in self.intentions.items() if sees(scope, one[0])}
        if signal:
            self.memory.intentions.signal("bell", scope=scope)
        firing = {id for id, one in visible.items() if one[1] == "past" or (signal and one[1] == "event")}
        assert {one.id for one in self.memory.intentions.tick(scope=scope)} == firing
        for id in firing:
            self.intentions[id][1] = "fired"

    @precondition(lambda self: self.intentions)
    @rule(number=picks, ending=st.sampled_from(["complete", "cancel"]))
    def end_intention(self, number, ending):
        id = pick(self.intentions, number)
        getattr(self.memory.intentions, ending)(id)
        del self.intentions[id]

    @rule(scope=scopes, closing=st.none() | picks)
    def pin_and_close(self, scope, closing):
        self.priorities[self.memory.priorities.pin(f"Goal {next(self.clock)}", scope=scope).id] = [scope]
        if closing is not None:
            self.memory.priorities.close(id := pick(self.priorities, closing), evidence="It is done.")
            del self.priorities[id]

    @rule(scope=scopes, word=words)
    def save_work(self, scope, word):
        self.memory.work.save(session=f"work in {scope}", goal=f"Ship the {word}", scope=scope)
        self.goals[f"work in {scope}"] = [scope, f"Ship the {word}"]

    @rule()
    def reopen_and_catch_up(self):
        self.clients.pop().close()
        self.clients.append(Memory(self.location))
        self.memory.catch_up()
        assert self.memory.recall("crate").lag.records == 0

    @rule()
    def move_to_a_new_store(self):
        location = self.new_location()
        with tempfile.TemporaryDirectory() as folder, Memory(location) as new:
            self.memory.export(Path(folder, "all.jsonl"))
            assert not new.ingest(Path(folder, "all.jsonl")).problems
        for client in self.clients:
            client.close()
        self.location, self.clients = location, [Memory(location), Memory(location)]

    @invariant()
    def a_read_shows_what_the_model_holds(self):
        memory, scope = self.memory, pick([None, "a", "a/x"], next(self.clock))
        listed = [record for record in memory.records(scope=scope) if "fact" not in record.meta]
        assert [record.at for record in listed] == sorted(record.at for record in listed)
        assert {record.id: (record.text, record.source, record.state) for record in listed} == {
            id: (note.text, note.source, self.state(id)) for id, note in self.notes.items() if sees(scope, note.scope)
        }
        due = {id for id, one in self.intentions.items() if sees(scope, one[0]) and one[1] in ("past", "fired")}
        assert {one.id for one in memory.intentions.due(scope=scope)} == due
        pinned = {id for id, one in self.priorities.items() if sees(scope, one[0])}
        assert {one.id for one in memory.priorities.open(scope=scope)} == pinned
        goals = {session: goal for session, (home, goal) in self.goals.items() if sees(scope, home)}
        assert {state.session: state.goal for state in memory.work.latest(scope=scope)} == goals


def test_the_api_agrees_with_a_simple_model(new_location):
    examples = int(os.environ.get("ERSTWHILE_TEST_EXAMPLES", "4"))
    run_state_machine_as_test(
        lambda: Machine(new_location),
        settings=settings(max_examples=examples, stateful_step_count=30, phases=[Phase.generate]),
    )
