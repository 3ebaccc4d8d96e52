"""The public API against a simple model, through any order of calls, with two clients, reopening and a replica."""

import csv
import os
import tempfile
from dataclasses import dataclass, field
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
from erstwhile.ingest.restore import Merge
from erstwhile.store import journal
from erstwhile.upkeep import export

START = datetime(2025, 1, 1, tzinfo=UTC)
AUTHORITY = ["external", "agent", "operator"]
WORDS = ["anchor", "barley", "cobalt", "damson"]
scopes = st.sampled_from([None, "a", "a/x", "a/y", "ab"])
sessions = st.sampled_from([None, "one", "two"])
sources, words, days = st.sampled_from(AUTHORITY), st.sampled_from(WORDS), st.integers(0, 2)
speakers = st.sampled_from([None, "Ines", "Odo"])
picks = st.integers(0, 999)


@dataclass
class Note:
    text: str
    at: datetime
    scope: str | None
    session: str | None
    source: str
    speaker: str | None = None
    meta: dict = field(default_factory=dict)
    retired: bool = False
    ended: bool = False
    replaces: set[str] = field(default_factory=set)
    disputes: set[str] = field(default_factory=set)

    def fields(self):
        return {name: getattr(self, name) for name in SAMENESS}

    def link(self, id, other):
        weaker = AUTHORITY.index(self.source) < AUTHORITY.index(other.source)
        (self.disputes if weaker else self.replaces).add(id)


SAMENESS = ("text", "at", "scope", "session", "source", "speaker")


def sameness(note):
    """Of a note in the model, or of a record."""
    return tuple(getattr(note, name) for name in SAMENESS)


def crate(word, day, *rest):
    return Note(f"Crate of {word}.", START + timedelta(day), *rest)


crates = st.builds(crate, words, days, scopes, sessions, sources, speakers)


def pick(things, number):
    return list(things)[number % len(things)]


class Machine(RuleBasedStateMachine):
    def __init__(self, new_location):
        super().__init__()
        self.location, self.new_location = new_location(), new_location
        self.clients = [Memory(self.location), Memory(self.location)]
        self.notes, self.forgotten, self.ever_forgotten, self.clock = {}, set(), [], count()
        self.claims, self.intentions, self.priorities, self.goals = [], {}, {}, {}
        self.folder = tempfile.TemporaryDirectory()
        self.replica, self.replayed = Memory(self.path("replica.db")), 0

    def teardown(self):
        try:
            self.replay_the_journal()
        finally:
            for client in (*self.clients, self.replica):
                client.close()
            self.folder.cleanup()
        assert len(whole_texts(self.location)) >= len(self.notes)

    def path(self, name):
        return Path(self.folder.name, f"{next(self.clock)}-{name}")

    @property
    def memory(self):
        """The clients take turns, so each must see what the other did."""
        self.clients.reverse()
        return self.clients[0]

    def state(self, id):
        note, standing = self.notes[id], [other for other in self.notes.values() if not other.retired]
        if note.retired:
            return "retired"
        if note.ended or any(id in other.replaces for other in standing):
            return "superseded"
        opposed = any(other in self.notes and not self.notes[other].retired for other in note.disputes)
        return "disputed" if opposed else "current"

    def replaced_by(self, id):
        """All that a note replaces, directly or not."""
        return {found for other in self.notes[id].replaces for found in (other, *self.replaced_by(other))}

    def take_in(self, notes, written, blocked):
        """Check a batch's counts, and learn the ids of its new records."""
        known = set(map(sameness, self.notes.values()))
        new = {sameness(note): note for note in notes if sameness(note) not in known and not blocked(note)}
        assert (written.added, written.added + written.unchanged + written.skipped) == (len(new), len(notes))
        self.notes |= {one.id: new[sameness(one)] for one in self.memory.records() if sameness(one) in new}
        self.forgotten -= new.keys()

    @initialize(notes=st.lists(crates, min_size=3, max_size=6))
    def begin(self, notes):
        self.remember_many(notes)

    @rule(note=crates, wait=st.booleans())
    def remember(self, note, wait):
        twins = [id for id, other in self.notes.items() if sameness(other) == sameness(note)]
        record = self.memory.remember(**note.fields(), wait=wait)
        assert [record.id] == twins if twins else record.id not in self.notes
        self.notes.setdefault(record.id, note)
        self.forgotten.discard(sameness(note))

    @rule(notes=st.lists(crates, max_size=4))
    def remember_many(self, notes):
        written = self.memory.remember_many([{"text": " "}, *(note.fields() for note in notes)])
        assert len(written.problems) == 1
        written.skipped -= 1
        self.take_in(notes, written, lambda note: sameness(note) in self.forgotten)

    @rule(notes=st.lists(crates, min_size=1, max_size=3), again=st.lists(picks, max_size=3), scope=scopes, revive=picks)
    def import_a_table(self, notes, again, scope, revive):
        """Some of its rows are new, and some were written or forgotten before, perhaps in another scope."""
        before = [note for note in (*self.notes.values(), *self.ever_forgotten) if note.text.startswith("Crate of")]
        notes += [pick(before, number) for number in again if before]
        notes = [Note(**note.fields() | {"scope": scope, "speaker": note.speaker or "Ines"}) for note in notes]
        notes, revive = list({sameness(note): note for note in notes}.values()), revive % 3 == 0
        with (path := self.path("log.csv")).open("w", newline="") as file:
            table = csv.DictWriter(file, [name for name in SAMENESS if name != "scope"], extrasaction="ignore")
            table.writeheader()
            table.writerows(note.fields() for note in notes)

        def blocked(note):
            return not revive and any(
                (gone.text, gone.at, gone.session) == (note.text, note.at, note.session)
                and (gone.speaker is None or (gone.speaker, gone.source) == (note.speaker, note.source))
                for gone in self.ever_forgotten
            )

        options = {"scope": scope, "shared": scope is None, "revive": revive, "wait": False}
        planned, written = (self.memory.ingest(path, dry_run=dry, **options) for dry in (True, False))
        assert not written.problems and planned.added == written.added
        self.take_in(notes, written, blocked)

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
        note.link(id, old)
        self.notes[self.memory.remember(**note.fields(), supersedes=id).id] = note

    @precondition(lambda self: self.notes)
    @rule(number=picks, other=picks, weight=st.integers(0, 2))
    def repeat_with_meta_and_a_link(self, number, other, weight):
        id = pick(self.notes, number)
        note = self.notes[id]
        old = pick([each for each, one in self.notes.items() if one.scope == note.scope], other)
        write = note.fields() | {"supersedes": old, "meta": {"weight": weight}}
        if id in (old, *self.replaced_by(old)):
            with pytest.raises(ErstwhileError, match="cycle"):
                self.memory.remember(**write)
            return
        assert self.memory.remember(**write).id == id
        note.link(old, self.notes[old])
        note.meta = write["meta"]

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
        for each in gone:
            self.ever_forgotten.append(note := self.notes.pop(each))
            self.forgotten.add(sameness(note))
            for other_id, other in self.notes.items():
                other.ended |= other_id in note.replaces and not note.retired
                other.disputes.discard(each)
                if each in other.replaces:
                    other.replaces = other.replaces - {each} | note.replaces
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

    @rule(value=st.integers(0, 3), day=st.integers(0, 5), scope=st.sampled_from(["a/x", "a/y"]), keep=picks)
    def set_fact(self, value, day, scope, keep):
        """A value that is forgotten leaves a gap, into which the one before it does not grow."""
        said, start = START + timedelta(10, next(self.clock)), START + timedelta(day)
        fact = self.memory.facts.set("depth", value, valid_from=start, at=said, scope=scope)
        if keep % 3:
            self.claims.append([scope, start, said, value, None])
        else:
            self.memory.forget(fact.id)
            if ended := self.claim_at(scope, start):
                ended[4] = min(start, ended[4] or start)
        for as_of in (START + timedelta(day, hours=1) for day in range(-1, 6)):
            held, fact = self.claim_at(scope, as_of), self.memory.facts.get("depth", as_of=as_of, scope=scope)
            assert (fact and fact.value) == (held[3] if held and not (held[4] and held[4] <= as_of) else None)

    def claim_at(self, scope, instant):
        return max((claim for claim in self.claims if claim[0] == scope and claim[1] <= instant), default=None)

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
        with Memory(location) as new:
            assert not new.ingest(self.memory.export(self.path("all.jsonl")).path).problems
        for client in self.clients:
            client.close()
        self.location, self.clients, self.replayed = location, [Memory(location), Memory(location)], 0

    @rule()
    def replay_the_journal(self):
        """A store that is given only the changes since it last looked stays equal."""
        memory, merge = self.memory, Merge(self.replica.engine)
        store = memory.engine.store
        with store.reading():
            _, *lines = export.lines(store, after=self.replayed)
            self.replayed = journal.position(store)
            assert len(list(export.lines(store, after=self.replayed))) == 1
        for line in lines:
            merge.add(line)
        merge.finish()
        for read in (
            lambda one: {record.id: (sameness(record), record.meta, record.state) for record in one.records()},
            lambda one: {each.id for each in (*one.intentions.open(), *one.priorities.open())},
            lambda one: {state.session: state.goal for state in one.work.latest()},
        ):
            assert read(self.replica) == read(memory)

    @invariant()
    def a_read_shows_what_the_model_holds(self):
        memory, scope = self.memory, pick([None, "a", "a/x"], next(self.clock))
        listed = [record for record in memory.records(scope=scope) if "fact" not in record.meta]
        assert [record.at for record in listed] == sorted(record.at for record in listed)
        assert {record.id: (sameness(record), record.meta, record.state) for record in listed} == {
            id: (sameness(note), note.meta, self.state(id))
            for id, note in self.notes.items()
            if sees(scope, note.scope)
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
