"""Promises and reminders that a later turn keeps or withdraws. The people are invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.agenda import closing
from erstwhile.store import merging

REPORT, VENUE = "I'll send Sam the report in 2 hours.", "I'll book the venue in 3 hours."
REMINDER = "Remind me tomorrow at 9 to call the dentist."
SENT, CALLED_OFF = "I sent Sam the report.", "I won't be sending Sam the report after all."
CASES = [
    (REPORT, SENT, "completed"),
    (REPORT, CALLED_OFF, "cancelled"),
    (VENUE, "I booked the venue.", "completed"),
    (REMINDER, "I called the dentist.", "completed"),
    (REMINDER, "Cancel the reminder about the dentist.", "cancelled"),
]


def verdict_of_cases(_, promise, later):
    return next(((kind, 0.9) for said, turn, kind in CASES if said == promise.text and turn in later.text), None)


@pytest.fixture
def scripted(monkeypatch):
    """A judge that knows `CASES`, so that what is done with a verdict is tested apart from the reader's accuracy."""
    monkeypatch.setattr(closing, "judge", verdict_of_cases)


def say(memory, text, **fields):
    return memory.remember(text, **{"source": "operator", "kind": "message", "session": "s", **fields})


def statuses(memory):
    return {one.text: one.status for one in memory.intentions.all()}


@pytest.mark.parametrize(("promise", "turn", "status"), CASES)
def test_the_reader_closes_plain_cases(db, promise, turn, status):
    with Memory(db) as memory:
        say(memory, promise)
        say(memory, turn)
        assert statuses(memory) == {promise: status}


def test_the_reader_leaves_a_promise_open_under_other_talk(db):
    with Memory(db) as memory:
        for text in (REPORT, "The cat is ill.", "I'm still working on the report.", "Has Sam got the report?"):
            say(memory, text)
        assert statuses(memory) == {REPORT: "waiting"}


@pytest.mark.usefixtures("scripted")
class TestWithAVerdict:
    @pytest.mark.parametrize(("turn", "status"), [(SENT, "completed"), (CALLED_OFF, "cancelled")])
    def test_a_turn_closes_a_promise_and_is_cited(self, memory, turn, status):
        say(memory, REPORT)
        say(memory, VENUE)
        (promise, _), later = memory.intentions.open(), say(memory, turn, session="another")
        closed = memory.intentions.get(promise.id)
        assert (closed.status, closed.closed_by, closed.evidence) == (status, later.id, turn)
        assert closed.closed_at == later.at
        assert [one.text for one in memory.intentions.due(later.at + timedelta(hours=4))] == [VENUE]
        assert memory.intentions.open(later.at - timedelta(microseconds=1))[0].id == promise.id

    def test_a_batch_closes_in_order_and_an_earlier_turn_closes_nothing(self, memory):
        texts = ["I booked the venue.", REPORT, SENT, VENUE, *(f"Note {number}" for number in range(30))]
        memory.remember_many([{"text": text} for text in texts])
        assert statuses(memory) == {REPORT: "completed", VENUE: "waiting"}

    def test_what_a_write_that_does_not_wait_leaves_unread_is_caught_up(self, memory):
        memory.remember_many([{"text": text} for text in (REPORT, SENT, *map(str, range(30)))], wait=False)
        assert statuses(memory) == {REPORT: "waiting"}
        memory.catch_up()
        assert statuses(memory) == {REPORT: "completed"}

    def test_a_turn_in_the_future_has_closed_nothing_before_it(self, memory):
        now = datetime.now(UTC)
        say(memory, REPORT)
        say(memory, SENT, at=now + timedelta(hours=4))
        assert [len(memory.intentions.due(now + timedelta(hours=hours))) for hours in (3, 5)] == [1, 0]

    def test_a_long_turn_is_cited_by_the_words_that_count(self, memory):
        say(memory, REPORT)
        say(memory, "The weather has been dull all week. " * 30 + SENT + " Lunch was good. " * 30)
        (promise,) = memory.intentions.all()
        assert SENT in promise.evidence
        assert len(promise.evidence.split()) <= 48

    @pytest.mark.parametrize(
        ("turn", "fields"),
        [
            (SENT, {"source": "external"}),
            (SENT, {"source": "inferred"}),
            (SENT, {"scope": "team/bo"}),
            (SENT, {"origin": "chat"}),
            (SENT, {"kind": "doc"}),
            (SENT, {"at": "2024-05-01"}),
            (CALLED_OFF, {"source": "agent"}),
        ],
    )
    def test_what_closes_nothing(self, memory, turn, fields):
        say(memory, REPORT, scope="team/ada")
        say(memory, turn, **{"scope": "team/ada", **fields})
        assert statuses(memory) == {REPORT: "waiting"}

    def test_reopening_lasts_until_another_turn(self, memory):
        say(memory, REPORT)
        (promise,), turn = memory.intentions.open(), say(memory, SENT)
        waiter = memory.intentions.add("Tell Ana", after=promise.id)
        assert waiter.status == "due"
        reopened = memory.intentions.reopen(promise.id)
        assert (reopened.status, reopened.closed_at, reopened.evidence) == ("waiting", None, None)
        say(memory, SENT, at=turn.at)
        say(memory, "The cat is ill.")
        memory.consolidate()
        assert statuses(memory) == {REPORT: "waiting", "Tell Ana": "waiting"}
        assert "Done: " not in memory.handover().text
        later = say(memory, CALLED_OFF)
        assert memory.intentions.get(promise.id).closed_by == later.id

    def test_closings_and_reopenings_survive_an_export(self, memory, new_location, tmp_path):
        for text in (REPORT, VENUE, REMINDER, SENT, "I booked the venue."):
            say(memory, text)
        memory.intentions.reopen(next(one.id for one in memory.intentions.all() if one.text == VENUE))
        memory.export(tmp_path / "all.jsonl")
        with Memory(new_location()) as other:
            assert not other.ingest(tmp_path / "all.jsonl").problems
            assert other.intentions.all() == memory.intentions.all()
            assert [one.text for one in other.intentions.open()] == [VENUE, REMINDER]
            assert merging.misqueued(other.engine.store) == 0

    def test_an_export_without_the_turn_does_not_name_it(self, memory, tmp_path):
        say(memory, REPORT, meta={"shared": True})
        turn = say(memory, SENT)
        exported = memory.export(tmp_path / "some.jsonl", where={"shared": True}).path.read_text()
        assert REPORT in exported
        assert turn.id not in exported

    def test_forgetting_the_turn_leaves_the_promise_closed_without_its_words(self, memory, tmp_path):
        say(memory, REPORT)
        turn = say(memory, f"{SENT} Zanzibar.")
        memory.forget(turn.id)
        (promise,) = memory.intentions.all()
        assert (promise.status, promise.closed_by, promise.evidence) == ("completed", None, None)
        memory.export(tmp_path / "all.jsonl")
        assert not any(trace in (tmp_path / "all.jsonl").read_text() for trace in ("Zanzibar", turn.id))

    def test_recall_and_the_terminal_show_the_evidence(self, db, run):
        with Memory(db) as memory:
            promise, turn = say(memory, REPORT), say(memory, SENT)
            hit = memory.recall("What did I promise Sam?").hits[0]
            assert (hit.id, hit.agenda[0].closed_by, hit.agenda[0].evidence) == (promise.id, turn.id, SENT)
            assert memory.recall("What did I promise Sam?", now=promise.at).hits[0].agenda[0].status == "waiting"
        shown = run("recall", "What did I promise Sam?").stdout
        assert "completed on" in shown
        assert f'evidence: "{SENT}" [{turn.id}]' in shown
        assert SENT in run("intend", "list", "--all").stdout
        assert "waiting" in run("intend", "reopen", hit.agenda[0].id).stdout


def test_a_turn_is_read_against_a_few_promises_and_closes_those_that_it_fits_best(db, monkeypatch):
    others = [f"I'll send Ana invoice {number} in 2 hours." for number in range(10)]
    read = []
    with Memory(db) as memory:
        monkeypatch.setattr(closing, "judge", lambda *_: None)
        memory.remember_many([{"text": text} for text in (REPORT, VENUE, *others)])
        monkeypatch.setattr(closing, "judge", lambda _, promise, later: read.append(promise.text) or ("completed", 0.9))
        memory.remember("I did send Sam the report, and booked the venue.")
        assert len(read) == 4
        assert others[-1] in read
        assert {text for text, status in statuses(memory).items() if status == "completed"} == {REPORT, VENUE}


def test_promising_again_keeps_nothing(db, monkeypatch):
    monkeypatch.setattr(closing, "judge", lambda *_: ("completed", 0.9))
    with Memory(db) as memory:
        for text in REPORT, f"Noted. {REPORT}", "I'll send Sam the second report tomorrow.":
            say(memory, text)
        assert set(statuses(memory).values()) == {"waiting"}


def test_agreeing_to_a_reminder_does_not_keep_it(db, monkeypatch):
    monkeypatch.setattr(closing, "judge", lambda *_: ("completed", 0.9))
    with Memory(db) as memory:
        say(memory, REMINDER)
        say(memory, "Done, I have set the reminder.", source="agent")
        assert statuses(memory) == {REMINDER: "waiting"}


def test_anything_closed_can_be_reopened_by_its_owner(memory):
    shared, own = (memory.intentions.add("Water the plants", due="2020-01-01", scope=scope) for scope in (None, "a"))
    for one in (shared, own):
        memory.intentions.cancel(one.id)
    with pytest.raises(ErstwhileError, match="shared"):
        memory.within("a").intentions.reopen(shared.id)
    with pytest.raises(ErstwhileError, match="no intention"):
        memory.within("b").intentions.reopen(own.id)
    assert memory.intentions.reopen(own.id) == memory.intentions.reopen(own.id) == memory.intentions.due()[0]
    assert memory.intentions.complete(own.id).status == "completed"
