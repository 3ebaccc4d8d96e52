"""Long chains of versions, and answers that have ended. All sample text is invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import Memory

QUESTION = "What is the sluice level?"
LENGTH = 150


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def extend(memory, kind, ids, length):
    for n in range(len(ids), length):
        if kind == "fact":
            ids.append(memory.facts.set("sluice level", f"{n} cm", at=day(n)).id)
        else:
            text = f"The sluice level is {n} cm." if n < 100 else f"Make that {n}."
            ids.append(memory.remember(text, at=day(n), supersedes=ids[-1:]).id)
    return ids


@pytest.mark.parametrize("kind", ["fact", "link"])
def test_the_version_asked_for_leads_in_a_long_chain(location, no_models, kind):
    with Memory(location, settings=no_models) as memory:
        ids = extend(memory, kind, [], LENGTH)

        def first(question=QUESTION, **options):
            return [ids.index(hit.id) for hit in memory.recall(question, **options).hits]

        assert first()[:3] == [149, 148, 147]
        assert first(history=False) == [149]
        for n in (0, 7, 120, 149):
            assert first(as_of=day(n))[0] == first(now=day(n))[0] == n
        assert first(as_of=day(130), now=day(110))[0] == 110
        assert first("What was the original sluice level?")[0] == 0
        assert first("What was the previous sluice level?")[0] == 148
        assert first("How has the sluice level changed over time?") == list(range(10))
        memory.forget(ids[125])
        assert (first()[0], first(as_of=day(124))[0], first(as_of=day(126))[0]) == (149, 124, 126)
        memory.retire(ids[149])
        assert first()[0] == 148
        if kind == "link":
            memory.retire(ids[135])
            assert first(history=False)[0] == 134
            memory.links.undo(f"{ids[115]}-{ids[114]}-s")
            assert first(history=False) == [114]


@pytest.mark.parametrize("kind", ["fact", "link"])
def test_a_longer_chain_is_not_read_at_greater_length(db, no_models, monkeypatch, kind):
    with Memory(db, settings=no_models) as memory:
        store, ids, counts = memory.engine.store, [], []
        rows = store.rows
        monkeypatch.setattr(store, "rows", lambda *query: [read.append(row) or row for row in rows(*query)])
        for length in (LENGTH, 3 * LENGTH):
            read = []
            extend(memory, kind, ids, length - 1)
            memory.recall(QUESTION)
            read = []
            extend(memory, kind, ids, length)
            memory.recall(QUESTION)
            memory.recall(QUESTION, as_of=day(50))
            memory.get(ids[5])
            memory.facts.all()
            counts.append(len(read))
        assert counts[1] < 1.3 * counts[0]


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize("end", ["expired", "forgotten", "retired", "replaced and expired"])
def test_an_answer_that_ended_makes_no_other_record_found(db, end, history):
    question = "What is the locker number?"
    with Memory(db) as memory:
        chores = ("The pool opens at six.", "Ines lost her goggles.", "The sauna is shut for repairs.", "Buy towels.")
        memory.remember_many({"text": text, "at": day(9)} for text in chores)
        old = memory.remember("The locker number is 42.", at=day(0), ttl="3d" if end == "expired" else None)
        assert memory.recall(question, now=day(1), history=history).verdict == "found"
        if end == "retired":
            memory.retire(old.id)
        elif end != "expired":
            new = memory.remember("The locker number is 57.", at=day(2), supersedes=old.id, ttl="3d")
            if end == "forgotten":
                memory.forget(new.id)
        assert memory.recall(question, history=history).verdict != "found"


def test_a_past_value_that_is_hidden_is_not_found(db):
    with Memory(db) as memory:
        extend(memory, "link", [], 2)
        verdicts = [memory.recall(QUESTION, as_of=day(0), history=history).verdict for history in (True, False)]
        assert verdicts[0] == "found" != verdicts[1]


def test_the_version_that_held_leads_though_a_later_one_was_back_dated(location, no_models):
    with Memory(location, settings=no_models) as memory:
        ids = extend(memory, "link", [], 130)
        late = memory.remember("Since 25 April 2025 it has been 7.", at=day(130), supersedes=ids[-1])
        memory.remember("Make that 8.", at=day(131), supersedes=late.id)
        leaders = [memory.recall(QUESTION, as_of=day(n)).hits[0].id for n in (110, 120, 129)]
        assert leaders == [ids[110], ids[120], late.id]
