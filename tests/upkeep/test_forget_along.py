"""Forgetting by time, and with a record's older versions and echoes. The people are invented."""

from erstwhile import Memory

ALLERGY = "I'm allergic to peanuts."


def texts(memory):
    return [record.text for record in memory.records()]


def talk(memory, *turns, scope="ada", session="s"):
    """The user and the assistant take turns. The first record is returned."""
    voices = {"speaker": "user", "source": "operator"}, {"speaker": "assistant", "source": "agent"}
    place = {"scope": scope, "session": session, "kind": "message"}
    return [memory.remember(text, **voices[n % 2], **place) for n, text in enumerate(turns)][0]  # noqa: RUF015


def test_before_takes_only_what_was_said_earlier(memory):
    for scope in ("ada", "bob"):
        memory.remember(f"Old, of {scope}", at="2025-02-28 23:59", scope=scope)
        memory.remember(f"New, of {scope}", at="2025-03-01", scope=scope)
    memory.intentions.add("Call the mill", due="2030-01-01", scope="ada")

    gone = memory.within("ada").forget(before="2025-03-01")

    assert (gone.records, gone.agenda) == (1, 0)
    assert texts(memory) == ["Old, of bob", "New, of ada", "New, of bob"]
    memory.recall("Is Bob new?", scope="ada")
    memory.trace.flush()
    assert memory.forget(before="2999-01-01").agenda == 1
    assert memory.engine.store.rows("SELECT question FROM queries") == []


def test_versions_takes_the_older_ones_only(memory):
    ids = []
    for month, town in enumerate(("Leeds", "Yrok", "Bath", "Hull"), 1):
        ids.append(memory.remember(f"I live in {town}.", at=f"2025-0{month}-01", supersedes=ids[-1:]).id)
    memory.update(ids[1], "I live in York.")
    for state in ("open", "paid"):
        order = memory.remember(f"The order is {state}.", ref="order")
        fact = memory.facts.set("lease", state)
    memory.remember("The order is late.", ref="order", scope="bob")

    assert memory.forget(ids[2], dry_run=True).records == 1
    assert memory.forget(ids[2], order.id, fact.id, versions=True).records == 8
    assert texts(memory) == ["I live in Hull.", "The order is late."]


def test_echoes_are_the_reply_and_later_repeats(memory):
    talk(memory, "Any tips?", "If you are allergic to peanuts, read the label.", session="earlier")
    said = talk(memory, ALLERGY, "Noted, I will leave them out.", "When do you close?", "We close at nine.")
    echoes = ["Since you're allergic to peanuts, skip the satay.", "Given your peanut allergy, I'd go for the curry."]
    others = ["Peanuts are legumes, and grow underground.", "You said you are allergic to penicillin."]
    for reply in (*echoes, *others):
        talk(memory, "And what else?", reply, session="later")
    talk(memory, ALLERGY, echoes[0], scope="bob")
    before = texts(memory)

    planned = memory.within("ada").forget(said.id, echoes=True, dry_run=True)

    assert [record.text for record in planned.preview] == [ALLERGY, "Noted, I will leave them out.", *echoes]
    assert texts(memory) == before
    assert memory.forget(said.id, echoes=True).ids == planned.ids
    assert len(texts(memory)) == len(before) - 4


def test_echoes_of_older_versions_go_too(memory):
    wrong = talk(memory, "My locker code is 4417.", "Got it.", "And the other one?", "Your locker code is 9020 there.")
    talk(memory, "Remind me?", "Your locker code is 4417.", session="later")
    new = memory.update(wrong.id, "My locker code is 5528.")
    memory.forget(new.id, versions=True, echoes=True)
    assert texts(memory) == ["And the other one?", "Your locker code is 9020 there.", "Remind me?"]


def test_without_models_only_repeated_words_count_and_a_persons_turn_never_does(db, no_models):
    with Memory(db, settings=no_models) as memory:
        turns = [("Ada", ALLERGY), ("Bob", "I'm allergic to peanuts too."), ("assistant", "Both allergic to peanuts.")]
        turns.append(("assistant", "No satay, then."))
        said = [memory.remember(text, speaker=speaker, session="s", kind="message") for speaker, text in turns]
        assert memory.forget(said[0].id, echoes=True).ids == (said[0].id, said[2].id)
