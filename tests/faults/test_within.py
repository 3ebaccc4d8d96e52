"""A bound `Memory` sees nothing of a sibling, and changes nothing outside its scope. The texts are invented."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path

import pytest
from neighbours import (
    ABOVE,
    CHAT,
    HIDDEN,
    NOWHERE,
    QUESTION,
    REF,
    SIBLING,
    TENANT,
    TOPIC,
    as_if_nowhere,
    furnish,
    gives_away,
    move_in,
    rows_of_others,
)

from erstwhile import ErstwhileError, Memory, ScopeError
from erstwhile.ingest import spool
from erstwhile.store import activity
from erstwhile.types import plain, present


def exported(m, **given):
    return [Path(m.export(name, **given).path).read_text() for name in ("out.jsonl", "out.md")]


# Each takes the memory, the ids to aim at, and perhaps a scope. A word after the call's name tells its cases apart.
READS = {
    "get": lambda m, at, **s: m.get(at.old, **s),
    "records after": lambda m, at, **s: m.records(after=at.old, limit=3, **s),
    "around": lambda m, at, **s: m.around(at.old, **s),
    "what_if": lambda m, at, **s: m.what_if(at.new, **s),
    "links.versions": lambda m, at, **s: m.links.versions(at.old, **s),
    "beliefs.add support": lambda m, at, **s: m.beliefs.add("Quentin is tidy.", support=at.new, **s),
    "intentions.get": lambda m, at, **s: m.intentions.get(at.intention, **s),
    "intentions.fires": lambda m, at, **s: m.intentions.fires(at.intention, **s),
    "intentions.add after": lambda m, at, **s: m.intentions.add("Unpack", after=at.other, **s),
    "priorities.get": lambda m, at, **s: m.priorities.get(at.priority, **s),
}
CHANGES = {
    "remember supersedes": lambda m, at, **s: m.remember("It has moved.", supersedes=at.new, **s),
    "remember caused_by": lambda m, at, **s: m.remember("So we left.", caused_by=at.new, **s),
    "beliefs.add supersedes": lambda m, at, **s: m.beliefs.add("Quentin hides it.", supersedes=at.new, **s),
    "update": lambda m, at, **s: m.update(at.new, "It is elsewhere.", **s),
    "retire": lambda m, at, **s: m.retire(at.new, **s),
    "restore": lambda m, at, **s: m.restore(at.retired, **s),
    "forget": lambda m, at, **s: m.forget(at.new, **s),
    "forget agenda": lambda m, at, **s: m.forget(at.intention, at.priority, **s),
    "forget along": lambda m, at, **s: m.forget(at.new, versions=True, echoes=True, **s),
    "profile.pin": lambda m, at, **s: m.profile.pin(at.old, **s),
    "profile.unpin": lambda m, at, **s: m.profile.unpin(f"{at.old}.0-7", **s),
    "profile.drop": lambda m, at, **s: m.profile.drop(at.old, **s),
    "profile.correct": lambda m, at, **s: m.profile.correct(at.retired, "It was put away.", **s),
    "links.confirm": lambda m, at, **s: m.links.confirm(at.link, **s),
    "links.undo": lambda m, at, **s: m.links.undo(at.link, **s),
    "links.supersede": lambda m, at, **s: m.links.supersede(at.old, at.retired, **s),
    "intentions.complete": lambda m, at, **s: m.intentions.complete(at.intention, **s),
    "intentions.cancel": lambda m, at, **s: m.intentions.cancel(at.intention, **s),
    "intentions.reopen": lambda m, at, **s: m.intentions.reopen(at.intention, **s),
    "intentions.snooze": lambda m, at, **s: m.intentions.snooze(at.intention, "tomorrow", **s),
    "intentions.trigger": lambda m, at, **s: m.intentions.trigger(at.intention, **s),
    "intentions.wait_for": lambda m, at, **s: m.intentions.wait_for(at.intention, at.other, **s),
    "priorities.close": lambda m, at, **s: m.priorities.close(at.priority, "Done", **s),
    "work.mark": lambda m, at, **s: m.work.mark(at.item, "done", **s),
}
OTHERS = {
    "scopes": lambda m, at, **s: m.scopes(**s),
    "remember": lambda m, at, **s: m.remember("Remind me tomorrow at 9 to call.", source="operator", **s),
    "remember_many": lambda m, at: (
        m.remember_many(
            [{"text": "Here."}, {"text": "Up.", "scope": ABOVE}, {"text": "Over.", "supersedes": at.new}]
        ).added
    ),
    "add": lambda m, at, **s: m.add(CHAT, session="s", meta=TOPIC, **s),
    "add no-session": lambda m, at, **s: m.add(CHAT, **s),
    "profile": lambda m, at, **s: m.profile(budget=50_000, **s),
    "get ref": lambda m, at, **s: m.get(ref=REF, **s),
    "update ref": lambda m, at, **s: m.update(ref=REF, text="The locker is empty.", **s),
    "records where": lambda m, at, **s: m.records(where=TOPIC, newest_first=True, **s),
    "recall where": lambda m, at, **s: m.recall("Where is the locker?", where=TOPIC, **s),
    "recall agenda": lambda m, at, **s: m.recall("What did I promise to fly to, pack for or protect?", **s),
    "context messages": lambda m, at, **s: m.context(CHAT, where=TOPIC, budget=50_000, **s),
    "export where": lambda m, at, **s: exported(m, where=TOPIC, **s),
    "ingest": lambda m, at, **s: m.ingest("rows.jsonl", **s),
    "export": lambda m, at, **s: exported(m, **s),
    "records": lambda m, at, **s: m.records(session="s", **s),
    "recall": lambda m, at, **s: m.recall(QUESTION, k=50, **s),
    "ask": lambda m, at, **s: m.ask(QUESTION, **s),
    "neighbourhood": lambda m, at, **s: m.neighbourhood("Quentin", **s),
    "sessions": lambda m, at, **s: m.sessions(**s),
    "blame": lambda m, at, **s: m.blame("plan.md", **s),
    "rules": lambda m, at, **s: m.rules(**s),
    "context": lambda m, at, **s: m.context(QUESTION, session="s", budget=50_000, **s),
    "handover": lambda m, at, **s: m.handover(session="heir", budget=50_000, **s),
    "within": lambda m, at, scope=f"{TENANT}/attic": m.within(scope).records(),
    "close": lambda m, at: m.close(),
    "facts.set": lambda m, at, **s: m.facts.set("plan", "mine", source="operator", **s),
    "facts.get": lambda m, at, **s: m.facts.get("plan", **s),
    "facts.all": lambda m, at, **s: m.facts.all(**s),
    "facts.history": lambda m, at, **s: m.facts.history("plan", **s),
    "beliefs.all": lambda m, at, **s: m.beliefs.all(history=True, **s),
    "links.list": lambda m, at, **s: m.links.list(limit=1_000, **s),
    "intentions.signal": lambda m, at, **s: m.intentions.signal("launch", **s),
    "intentions.tick": lambda m, at, **s: m.intentions.tick(**s),
    "intentions.due": lambda m, at, **s: m.intentions.due(**s),
    "intentions.open": lambda m, at, **s: m.intentions.open(**s),
    "intentions.zombies": lambda m, at, **s: m.intentions.zombies(**s),
    "intentions.all": lambda m, at, **s: m.intentions.all(**s),
    "priorities.pin": lambda m, at, **s: m.priorities.pin("Water the plants", **s),
    "priorities.open": lambda m, at, **s: m.priorities.open(**s),
    "priorities.closed": lambda m, at, **s: m.priorities.closed(**s),
    "work.save": lambda m, at, **s: m.work.save(session="s", plan=["Sweep"], done=["Map Lobby"], **s),
    "work.add": lambda m, at, **s: m.work.add("artifacts", "a.txt", session="s", **s),
    "work.remove": lambda m, at, **s: m.work.remove("plan", "Map Lobby", session="s", **s),
    "work.get": lambda m, at, **s: m.work.get("s", **s),
    "work.latest": lambda m, at, **s: m.work.latest(**s),
    "work.history": lambda m, at, **s: m.work.history("s", **s),
    "work.items": lambda m, at, **s: m.work.items(**s),
    "trace.queries": lambda m, at, **s: m.trace.queries(limit=None, **s),
    "trace.shares": lambda m, at, **s: m.trace.shares(**s),
    "trace.observed": lambda m, at, **s: m.trace.observed("s", reply=f"{at.new} Town", ended=True, **s),
    "trace.compacted": lambda m, at, **s: m.trace.compacted("s", **s),
    "trace.window": lambda m, at, scope=None: sorted(m.trace.window("s", scope).shown),
    "trace.searched_since": lambda m, at, **s: m.trace.searched_since(0, **s),
    "trace.within": lambda m, at, scope=TENANT: m.trace.within(scope).queries(),
    "trace.flush": lambda m, at: m.trace.flush(),
    "trace.close": lambda m, at: m.trace.close(),
    "trace.scrub": lambda m, at, **s: m.trace.scrub([], session="s", **s),
    "forget origin": lambda m, at, **s: m.forget(origin=Path("rows.jsonl").resolve(), **s),
    "forget search": lambda m, at, **s: m.forget(search="launch plan", **s),
    "forget where": lambda m, at, **s: m.forget(where=TOPIC, versions=True, echoes=True, **s),
    "forget before": lambda m, at, **s: m.forget(before="2999-01-01", **s),
    "forget session": lambda m, at, **s: m.forget(session="s", **s),
    "forget scope": lambda m, at, scope=TENANT: m.forget(scope=scope),
}
REFUSED = {"consolidate", "catch_up"}
FOR_A_CHECKED_QUERY = {"trace.queried", "trace.injected", "trace.acted"}  # through `recall`, `context` and hooks


def public_calls(owner, prefix=""):
    for name in (name for name in dir(owner) if not name.startswith("_") and name != "engine"):
        member = getattr(owner, name)
        if callable(member):
            yield prefix + name, member
        if type(member).__module__.startswith("erstwhile"):  # `profile` is both
            yield from public_calls(member, f"{name}.")


def outcome(case, *arguments, **scope):
    """The error's class or None, and all that the caller is told."""
    try:
        result = case(*arguments, **scope)
        return None, json.dumps(plain(list(result) if isinstance(result, Iterator) else result))
    except ErstwhileError as error:
        return type(error), str(error)


def test_every_public_call_has_a_case(db):
    with Memory(db) as memory:
        calls = dict(public_calls(memory.within(TENANT)))
    assert set(calls) == {name.split()[0] for name in READS | CHANGES | OTHERS} | REFUSED | FOR_A_CHECKED_QUERY
    for name, case in (READS | CHANGES | OTHERS).items():
        if "scope" in inspect.signature(calls[name.split()[0]]).parameters:
            assert len(inspect.signature(case).parameters) == 3, f"{name} is not tried with a scope"


def test_no_call_reaches_outside_the_scope(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"text": f"Row {n} of the plan.", "at": "2025-01-01", "scope": scope} for n, scope in enumerate([ABOVE, ""])
    ]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    memory.ingest("rows.jsonl", scope=SIBLING)
    sibling, above = move_in(memory)
    ada, before = memory.within(TENANT), rows_of_others(memory)
    own = furnish(ada, None, "Attic")
    for name, case in (READS | CHANGES | OTHERS).items():
        for scope in (SIBLING, ABOVE, "elsewhere") if len(inspect.signature(case).parameters) == 3 else ():
            assert outcome(case, ada, sibling, scope=scope)[0] is ScopeError, (name, scope)
        error, told = outcome(case, ada, sibling)
        if name in OTHERS:
            assert error is None, (name, told)
        else:
            assert (error, as_if_nowhere(told, sibling)) == outcome(case, ada, NOWHERE), name
            told = as_if_nowhere(told, sibling)
        refusal, shared = outcome(case, ada, above)
        assert name in OTHERS or (refusal is None) == (name in READS), (name, shared)
        own = furnish(ada, None, "Attic") if name in CHANGES else own
        error, mine = outcome(case, ada, own)
        assert error is None, (name, mine)
        assert gives_away(told + shared + mine, sibling) == [], name
        assert rows_of_others(memory) == before, name
    for name in REFUSED:
        with pytest.raises(ScopeError, match="whole store"):
            getattr(ada, name)()


def test_binding_only_narrows_and_leaves_the_parent_open(memory):
    with memory.within("flats") as flats, flats.within(TENANT) as ada:
        assert (memory.scope, flats.scope, ada.remember("The bins go out on Monday.").scope) == (None, "flats", TENANT)
        assert ada.remember("The ladder is up here.", scope=f"{TENANT}/attic").scope == f"{TENANT}/attic"
        for nothing in (None, "", "/"):
            with pytest.raises(ErstwhileError, match="scope"):
                memory.within(nothing)
        with pytest.raises(ErstwhileError, match="say what"):
            ada.forget()
    assert memory.recall("When do the bins go out?").hits[0].scope == TENANT
    assert len(memory.trace.queries()) == 1


def test_a_forgotten_id_of_a_sibling_is_like_any_unknown_id(memory):
    gone = memory.remember("The spare key is under the mat.", scope=SIBLING).id
    memory.forget(gone)
    with pytest.raises(ErstwhileError, match="there is no record"):
        memory.within(TENANT).forget(gone)


def test_two_scopes_each_get_their_own_copy_of_a_file(memory, tmp_path):
    file = tmp_path / "house.md"
    file.write_text("# Bins\nThey go out on Monday.\n")
    assert [memory.within(scope).ingest(file).added for scope in (SIBLING, TENANT)] == [1, 1]
    memory.within(TENANT).forget(origin=file)
    assert [record.scope for record in memory.records()] == [SIBLING]


@pytest.mark.parametrize("call", ["forget", "export"])
def test_what_hooks_spooled_for_other_scopes_is_not_lost(db, tmp_path, call):
    with Memory(db) as memory:
        ada = memory.within(TENANT)
        event = spool.Event(
            kind="prompt", at=present(), session="h", folder=str(tmp_path), text=f"We sail for {HIDDEN}."
        )
        spool.put(spool.folder(memory.location), event)
        ada.forget(scope=TENANT) if call == "forget" else ada.export(tmp_path / "ada.jsonl")
        memory.export(tmp_path / "all.jsonl")
        assert [record.text for record in memory.records()] == [event.text]


def test_forgetting_one_record_of_a_scope_leaves_a_siblings_questions(memory):
    record = memory.remember("The spare key is under the mat.", scope=TENANT)
    for scope in (SIBLING, TENANT):
        memory.recall("Is the spare key under the mat?", scope=scope)
    assert memory.trace.flush(30)
    memory.forget(record.id, scope=TENANT)
    assert [one.scope for one in memory.trace.queries()] == [SIBLING]


def test_a_busy_scope_does_not_empty_the_log_of_a_quiet_one(memory):
    memory.within(SIBLING).recall("When do the bins go out?")
    for number in range(6):
        memory.within(TENANT).recall(f"Question {number}")
    assert memory.trace.flush(30)
    with memory.engine.store.writing():
        activity.prune(memory.engine.store, 3, 0)
    assert [one.question for one in memory.trace.queries()] == ["Question 5", "Question 4", "When do the bins go out?"]


def test_a_replacement_that_is_outranked_says_so_and_how_to_make_it(memory, caplog):
    rule = memory.remember("The bins go out on Monday.", source="operator")
    advice = [rule.id, "outranks agent", 'source="operator"']
    for write in (memory.remember, memory.beliefs.add):
        caplog.clear()
        assert write("The bins go out on Friday.", supersedes=rule.id).state == "disputed"
        assert all(part in caplog.text for part in advice)
    (note,) = memory.remember_many([{"text": "The bins go out on Sunday.", "supersedes": rule.id}]).notes
    assert all(part in note for part in advice)
    caplog.clear()
    new = memory.remember("The bins go out on Friday.", supersedes=rule.id, source="operator")
    assert (memory.get(rule.id).superseded_by, caplog.text) == (new.id, "")


def test_a_shared_intention_does_not_name_the_siblings_that_it_waits_for(memory):
    theirs = memory.intentions.add("Clear the cellar", scope=SIBLING)
    shared = memory.intentions.add("Call the builder", after=theirs.id, scope=ABOVE)
    memory.intentions.cancel(theirs.id)
    ada = memory.within(TENANT)
    told = json.dumps(plain([ada.intentions.all(), ada.intentions.zombies(), ada.handover()]))
    assert shared.id in told and theirs.id not in told
