from datetime import UTC, datetime

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.errors import NotFoundError, ScopeError
from erstwhile.knowledge.links import Links
from erstwhile.store import links


def test_a_stated_link_can_be_listed_undone_and_brought_back(memory):
    old = memory.remember("Plan A", scope="a")
    new = memory.remember("Plan B", scope="a", supersedes=old.id)
    (link,) = memory.links.list(scope="a")
    assert (link.kind, link.basis, link.earlier.text, link.later.text) == ("supersedes", "stated", "Plan A", "Plan B")
    assert memory.links.list(scope="b") == memory.links.list(basis="noticed") == memory.links.list(offset=1) == []
    for id, scope in ((link.id, "b"), ("nonsense", None), ("--s", None)):
        with pytest.raises(ErstwhileError, match="no link"):
            memory.links.undo(id, scope=scope)
    assert memory.links.undo(link.id).earlier.state == "current"
    assert memory.links.confirm(link.id).earlier.superseded_by == new.id


def test_cycles_and_links_across_scopes_change_nothing(memory):
    a, b, c = (memory.remember(text).id for text in "ABC")
    elsewhere = memory.remember("D", scope="d").id
    first = memory.links.supersede(a, b)
    memory.links.supersede(b, c)
    for old, new, problem in ((c, a, "cycle"), (a, a, "cycle"), (c, elsewhere, "scope"), (a, "nope", "no record")):
        with pytest.raises(ErstwhileError, match=problem):
            memory.links.supersede(old, new)
    assert len(memory.links.list()) == 2
    memory.links.undo(first.id)
    memory.links.supersede(c, a)
    with pytest.raises(ErstwhileError, match="cycle"):
        memory.links.confirm(first.id)


def test_versions_are_the_same_from_any_of_them_and_follow_now(memory):
    a = memory.remember("A", at="2025-01-01").id
    c = memory.remember("C", at="2025-03-01", supersedes=a).id
    b = memory.remember("B", at="2025-02-01", supersedes=a).id
    assert {tuple(record.id for record in memory.links.versions(id)) for id in (a, b, c)} == {(a, b, c)}
    assert [record.id for record in memory.links.versions(a, now="2025-02-15")] == [a, b]
    facts = [memory.facts.set("k", n, valid_from=f"2025-0{n}-01").id for n in (2, 1)]
    assert [record.id for record in memory.links.versions(facts[0])] == facts[::-1]


def test_retirement_is_reversible_and_respects_authority(memory):
    old = memory.remember("The kiln fires at 1200 degrees")
    new = memory.remember("The kiln fires at 1260 degrees", source="operator", supersedes=old.id)
    with pytest.raises(ErstwhileError, match="outranks"):
        memory.retire(new.id, source="agent")
    assert memory.retire(new.id).state == "retired"
    assert [(hit.id, hit.state) for hit in memory.recall("kiln").hits] == [(old.id, "current")]
    assert memory.restore(new.id).state == "current"
    assert memory.recall("kiln").hits[0].id == new.id


def test_retiring_a_fact_brings_back_the_value_before(memory):
    memory.facts.set("k", 1)
    memory.retire(memory.facts.set("k", 2).id)
    assert memory.facts.get("k").value == 1


def test_a_belief_has_a_subject_and_support(memory):
    said = memory.remember("I never touch coffee", scope="ada")
    belief = memory.beliefs.add("Ada avoids caffeine", subject="Ada", support=[said.id], scope="ada")
    assert (belief.kind, belief.subject, belief.support) == ("belief", "Ada", (said.id,))
    assert memory.beliefs.all(subject="ada") == [belief]
    assert memory.beliefs.all(subject="Ben") == memory.beliefs.all(scope="ben") == []
    for scope in ("ben", None):
        with pytest.raises(ErstwhileError, match="support"):
            memory.beliefs.add("Ada likes tea", support=said.id, scope=scope)
    assert len(list(memory.records())) == 2


def test_a_belief_lapses_and_is_retired_a_day_later(memory):
    belief = memory.remember("The lift is out of order", kind="belief", at="2025-01-01", ttl="2d")
    assert len(memory.beliefs.all(now="2025-01-02")) == 1
    assert (memory.beliefs.all(), belief.valid_to) == ([], datetime(2025, 1, 3, tzinfo=UTC))
    assert [memory.consolidate(now=now).retired for now in ("2025-01-03T23:00", "2025-01-04T01:00")] == [0, 1]
    assert memory.get(belief.id).state == "retired"
    memory.restore(belief.id)
    assert memory.consolidate().retired == 0


@pytest.mark.parametrize(
    "text", ["word " * 300, "line\n" * 20, "Prices will rise next year", "Sales are expected to double"]
)
def test_documents_and_forecasts_are_not_beliefs(memory, text):
    with pytest.raises(ErstwhileError, match="belief"):
        memory.remember(text, kind="belief")
    assert memory.remember(text).kind == "note"
    assert memory.remember("Ada will not eat pork", kind="belief").kind == "belief"


def test_forgetting_a_replacement_does_not_bring_back_what_it_replaced(memory):
    ids = []
    for month, room in enumerate(("attic", "cellar", "shed"), 1):
        ids.append(memory.remember(f"The loom is in the {room}.", at=f"2025-0{month}-01", supersedes=ids[-1:]).id)
    for gone, successor in ((ids[1], ids[2]), (ids[2], None)):
        memory.forget(gone)
        first = memory.get(ids[0])
        assert (first.state, first.superseded_by) == ("superseded", successor)
        assert first.valid_to == datetime(2025, 2, 1, tzinfo=UTC)
        states = [memory.around(ids[0], now=now)[0].state for now in ("2025-01-15", "2025-02-15")]
        assert states == ["current", "superseded"]
    assert memory.recall("Where is the loom?").verdict != "found"


@pytest.mark.parametrize("how", ["undone", "retired", "guessed", "confirmed", "future"])
def test_only_a_replacement_that_counted_leaves_an_ending(memory, how):
    old = memory.remember("The loom is in the attic.", at="2025-01-01")
    new = memory.remember("The loom is in the shed.", at="2999-01-01" if how == "future" else "2025-02-01")
    if how in ("guessed", "confirmed"):
        links.add(memory.engine.store, [links.Link(2, 1, "supersedes", "noticed", 0, 0)])
    else:
        memory.links.supersede(old.id, new.id)
    (link,) = memory.links.list()
    if how == "retired":
        memory.retire(new.id)
    elif review := {"undone": memory.links.undo, "confirmed": memory.links.confirm}.get(how):
        review(link.id)
    memory.forget(new.id)
    assert memory.get(old.id).state == ("superseded" if how == "confirmed" else "current")


def test_a_bound_scope_changes_only_its_own_links(memory):
    made = {}
    for scope in ("shop", "shop/ines", "shop/noor"):
        old, new = (memory.remember(text, scope=scope).id for text in ("Open at nine", "Open at ten"))
        made[scope] = old, new, memory.links.supersede(old, new).id
    bound = Links(memory.engine.within("shop/ines"))
    for scope, error in (("shop", ScopeError), ("shop/noor", NotFoundError)):
        old, new, link = made[scope]
        for change, arguments in ((bound.undo, [link]), (bound.confirm, [link]), (bound.supersede, [old, new])):
            with pytest.raises(error):
                change(*arguments)
    bound.undo(made["shop/ines"][2])
    assert [link.later.scope for link in memory.links.list() if link.review] == ["shop/ines"]


def test_the_span_that_a_link_ended_survives_export_and_review(memory, new_location, tmp_path):
    memory.remember_many([{"text": "Open at nine. Shut on Mondays."}, {"text": "Open at ten."}])
    links.add(memory.engine.store, [links.Link(2, 1, "supersedes", "noticed", 0, 0, ended_start=0, ended_stop=13)])
    memory.links.confirm(memory.links.list()[0].id)
    memory.export(tmp_path / "all.jsonl")
    with Memory(new_location()) as other:
        other.ingest(tmp_path / "all.jsonl")
        assert links.get(other.engine.store, 2, 1, "supersedes")[-2:] == (0, 13)
