"""What holds, as `recall` and `context` tell it with no link stated. All sample text is invented."""

from datetime import timedelta

import pytest
from histories import NOW, START, chat, tell

from erstwhile import Memory
from erstwhile.models import Reader
from erstwhile.versions import rivals


def own(hits, ids):
    return [(ids.index(hit.id), hit.state) for hit in hits if hit.id in ids]


@pytest.fixture
def store(db):
    with Memory(db) as memory:
        yield memory


CHANGES = {
    "a new value": (
        "The kiln is fired at 1200 degrees.",
        "We now fire the kiln at 1240.",
        "How hot do we fire the kiln?",
    ),
    "an ending": ("I sing in the church choir.", "I have left the choir.", "Do I sing in a choir?"),
    "a rescheduling": ("The audit is on 4 November.", "The audit has been moved to 18 November.", "When is the audit?"),
    "other words": ("I drive a Volvo estate.", "Sold the Volvo and bought a little Fiat.", "What car do I have?"),
}


@pytest.mark.parametrize("consolidated", [False, True])
@pytest.mark.parametrize("kind", CHANGES)
def test_the_later_statement_leads_and_the_earlier_is_labelled(store, kind, consolidated):
    *texts, question = CHANGES[kind]
    ids = tell(store, *texts)
    if consolidated:
        store.consolidate()
    found = store.recall(question, now=NOW)
    assert own(found.hits[:2], ids) == [(1, "current"), (0, "superseded")]
    assert found.hits[1].superseded_by == ids[1]
    assert own(store.recall(question, now=NOW, history=False).hits, ids) == [(1, "current")]
    assert own(store.context(question, now=NOW).hits, ids) == [(1, "current")]
    assert own(store.recall(question, now=START + timedelta(days=1)).hits, ids) == [(0, "current")]


@pytest.mark.parametrize(
    ("later", "question"),
    [
        ("I would love to live in Kyoto one day.", "Where do I live?"),
        ("My cousin has moved to Kyoto.", "Where do I live?"),
        ("Should I move to Kyoto?", "Where do I live?"),
    ],
)
def test_a_wish_a_question_or_another_persons_news_ends_nothing(store, later, question):
    ids = tell(store, "I live in Tartu.", later)
    store.consolidate()
    assert own(store.recall(question, now=NOW).hits[:1], ids) == [(0, "current")]


@pytest.mark.parametrize(
    "texts",
    [
        ("I take warfarin every evening.", "I also take a statin.", "Which medicines do I take?"),
        ("Noor speaks Farsi.", "Noor speaks Dutch.", "Which languages does Noor speak?"),
    ],
)
def test_things_that_are_true_side_by_side_are_both_shown(store, texts):
    ids = tell(store, *texts[:2])
    store.consolidate()
    for hits in (store.recall(texts[2], now=NOW).hits[:2], store.context(texts[2], now=NOW).hits):
        assert sorted(own(hits, ids)) == [(0, "current"), (1, "current")]


def test_two_runs_of_a_job_are_two_events(store):
    ids = tell(store, "Last night's import failed on row 40.", "Last night's import finished without errors.")
    store.consolidate()
    assert [store.get(id).state for id in ids] == ["current", "current"]


def test_a_correction_leads_and_comes_with_what_it_corrects(store):
    ids = tell(store, "The piano tuner comes at 3pm.", "sorry, I meant 5pm", apart=timedelta(minutes=1), session="s")
    for ask in (store.recall, store.context):
        assert own(ask("When does the piano tuner come?", now=NOW).hits[:2], ids) == [(1, "current"), (0, "superseded")]
    sizes = {len(store.context("When does the piano tuner come?", budget=size).hits) for size in range(150, 500, 25)}
    assert sizes == {0, 2}


def test_a_value_can_come_back(store):
    ids = tell(store, "The shop opens at 9.", "The shop opens at 10 now.", "We are back to opening the shop at 9.")
    hits = own(store.recall("When does the shop open?", now=NOW).hits, ids)
    assert hits[0] == (2, "current") and (1, "superseded") in hits


def test_an_announced_change_holds_from_its_day(store):
    ids = tell(store, "The membership costs 20 euros.", "From 1 October 2026 the membership goes up to 25 euros.")
    question = "How much does the membership cost?"
    assert own(store.recall(question, now=NOW).hits[:1], ids) == [(0, "current")]
    assert (0, "current") in own(store.context(question, now=NOW).hits, ids)
    assert own(store.recall(question, now="2026-11-01").hits[:2], ids) == [(1, "current"), (0, "superseded")]


def test_when_unsure_both_come_unlabelled_and_the_later_first(store, monkeypatch):
    monkeypatch.setattr(rivals, "SURE", 1.0)
    *texts, question = CHANGES["a new value"]
    ids = tell(store, *texts)
    for hits in (store.recall(question, history=False).hits[:2], store.context(question).hits):
        assert own(hits, ids) == [(1, "current"), (0, "current")]


def test_a_pair_is_not_read_twice_nor_against_an_undone_link(location, monkeypatch):
    pairs, read = [], Reader.read
    monkeypatch.setattr(
        Reader, "read", lambda self, inputs: pairs.extend(i for i in inputs if i.earlier) or read(self, inputs)
    )
    *texts, question = CHANGES["a new value"]
    with Memory(location) as memory:
        ids = tell(memory, *texts)
        memory.recall(question)
    assert pairs
    pairs.clear()
    with Memory(location) as memory:
        assert (0, "superseded") in own(memory.recall(question).hits, ids)
        assert not pairs
        memory.consolidate()
        memory.links.undo(memory.links.list(kind="supersedes")[0].id)
        assert (0, "current") in own(memory.recall(question).hits, ids)


def test_a_belief_ends_with_the_last_of_its_evidence(memory):
    first, second = tell(memory, "The gate code is 1234.", "The gate is never locked.")
    belief = memory.beliefs.add("Getting in is easy", support=[first, second])
    memory.remember("The gate code is secret.", source="operator", supersedes=first)
    assert memory.get(belief.id).state == "current"
    memory.remember("The gate is always locked.", source="operator", supersedes=second)
    assert memory.get(belief.id).state == "superseded"


def test_a_short_reply_comes_after_its_question(store):
    ids = chat(store, "The build is slow.", "Shall I delete the old_invoices folder?", "No, keep it.", "All right.")
    assert own(store.context("Did I agree to deleting the old_invoices folder?").hits, ids)[:2] == [
        (1, "current"),
        (2, "current"),
    ]


def test_a_pronoun_is_read_with_the_turns_before_it(store):
    ids = chat(store, "I rang Marisol today.", "How is she doing?", "She has moved to Nantes.", "Good for her.")
    assert own(store.recall("Where does Marisol live?").hits[:1], ids) == [(2, "current")]


@pytest.mark.parametrize("who", ["do I", "does the user", "does Ilse"])
def test_the_user_i_and_the_operators_name_are_one_person(store, who):
    tell(store, "Good morning.", speaker="Ilse")
    ids = tell(store, "I work at the Harbour Museum.", "My brother works at a quarry.")
    found = store.recall(f"Where {who} work?")
    assert (found.verdict, found.hits[0].id) == ("found", ids[0])


def test_an_outsiders_claim_is_disputed_and_an_agents_report_labels_nothing(store):
    old, new, question = CHANGES["a rescheduling"]
    for source, state in (("external", "disputed"), ("agent", "current")):
        ids = [
            store.remember(text, source=by, at=START + timedelta(days=day), scope=source).id
            for text, by, day in ((old, "operator", 0), (new, source, 9))
        ]
        for hits in (store.recall(question, scope=source).hits, store.context(question, scope=source).hits):
            assert sorted(own(hits, ids)) == [(0, "current"), (1, state)]


def test_a_retired_turn_is_not_read_with_the_next(store):
    ids = chat(store, "Hello again.", "What is the code for the bicycle lock?", "4471")
    assert store.recall("What is the bicycle lock's code?").verdict == "found"
    store.retire(ids[1])
    assert store.recall("What is the bicycle lock's code?").verdict != "found"


def test_a_late_reported_fact_answers_when_for_its_own_time(store):
    store.facts.set("review day", "Monday", at="2026-01-01")
    late = store.facts.set("review day", "Friday", valid_from="2026-03-01", at="2026-07-01")
    assert store.recall("When is the review day?", as_of="2026-04-01").hits[0].id == late.id


def test_as_of_keeps_the_best_answer_ahead_of_another_that_ended_with_it(store):
    wanted = store.remember("The kiln is fired at 1200 degrees.", at="2026-01-05")
    other = store.remember("Pots dry on the rack by the door.", at="2026-02-05")
    store.remember("Firing is at 1240 now, and pots dry upstairs.", at="2026-06-01", supersedes=[wanted.id, other.id])
    assert store.recall("How hot is the kiln fired?", as_of="2026-03-01").hits[0].id == wanted.id
