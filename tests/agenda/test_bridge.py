"""Promises and priorities that are noticed in live messages. The sentences are invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import Memory
from erstwhile.language.commitments import promises
from erstwhile.language.priorities import priorities

WEDNESDAY = datetime(2026, 3, 4, 9, tzinfo=UTC)
BOTH = "The export is our top priority. I'll fix it in 2 hours."


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("I'll send the report at 23:00", "2026-03-04T23:00"),
        ("Done with the parser. I’ll have the docs updated by Friday 10am.", "2026-03-06T10:00"),
        ("As I said, we will restart it within the hour.", "2026-03-04T10:00"),
        ("I'll reply to 'urgent' tomorrow at 8. Is that fine?", "2026-03-05T08:00"),
        ("I told Sam I'd send the report by Friday 10am.", "2026-03-06T10:00"),
        ("I'll have the tap that they broke fixed by Friday 10am.", "2026-03-06T10:00"),
        ("I never said I'd send it by Friday.", None),
        ("On Monday I promised Sam the report.", None),
        ("I said I'd send it by Friday, but I can't.", None),
        ("Sam said I'd send it by Friday.", None),
        ("Will I send the report at 23:00?", None),
        ("If the build is green, I'll send the report at 23:00.", None),
        ('Ana wrote: "I\'ll send the report at 23:00."', None),
        ("'I'll send the report at 23:00' is the template.", None),
        ("> I'll send the report at 23:00", None),
        ("```\nI'll send the report at 23:00\n```", None),
        ("I will not send the report at 23:00.", None),
        ("I don't think I'll finish by Friday.", None),
        ("I'll be on holiday next week.", None),
        ("I'll read today's logs.", None),
        ("I'll look at the bug that we reported on Monday.", None),
        ("I'll run the 3 tests now.", None),
    ],
)
def test_promises(text, due):
    found = [moment.strftime("%Y-%m-%dT%H:%M") for _, moment in promises(text, now=WEDNESDAY, zone=UTC)]
    assert found == ([due] if due else [])


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("Top priority: the leak.", True),
        ("The importer drops rows, fix this first.", True),
        ("Don't touch anything else until CI is green.", True),
        ("Put your other tasks on the back burner and sort out billing.", True),
        ("The roof is all I care about this month.", True),
        ("The lease is top of my list.", True),
        ("The roof repair supersedes your other jobs.", True),
        ("I want the roof fixed first.", True),
        ("Work exclusively on the roof.", True),
        ("The leak is a sev 1.", True),
        ("If you do only one thing this week, fix the roof.", True),
        ("The landlord's top priority is the rent.", False),
        ("Safety comes first, the poster says.", False),
        ("The top priority ticket has been closed.", False),
        ("In a flood, drop everything.", False),
        ("Do the logo after everything else.", False),
        ("Keep everything else the same as before.", False),
        ("The other tasks are listed above.", False),
        ("The polyfill loads before anything else.", False),
        ("We paused all other work for the audit.", False),
        ("Keep the rest of the file as it is until line 40.", False),
        ("The leak isn't our top priority.", False),
        ("The leak was our top priority.", False),
        ("What is our top priority?", False),
        ("Sam says the leak is the top priority.", False),
        ("The heap yields the highest priority element.", False),
    ],
)
def test_priorities(text, declared):
    assert bool(list(priorities(text))) is declared


def test_a_live_message_is_cited_and_noticed_once(memory):
    at = datetime.now(UTC)
    for _ in range(2):
        record = memory.remember(BOTH, source="operator", at=at, session="s", scope="a", wait=False)
    (promise,), (pinned,) = memory.intentions.open(), memory.priorities.open()
    assert (promise.text, promise.due_at) == ("I'll fix it in 2 hours.", at + timedelta(hours=2))
    assert promise.record == pinned.record == record.id
    assert promise.scope == pinned.scope == "a"
    assert memory.handover(now=at - timedelta(seconds=1)).empty
    memory.engine.store.run("DELETE FROM records WHERE id = ?", record.id)
    assert memory.intentions.all() == memory.priorities.open() == []


def test_only_an_untouched_promise_lapses_and_a_distant_one_later(memory):
    agenda, start = memory.intentions, datetime.now(UTC)
    for text in ("I'll rerun it in 10 minutes.", "I'll renew it in 5 days.", "I'll ring back in 20 minutes."):
        memory.remember(text, wait=False)
    soon, kept, distant = agenda.open()
    agenda.snooze(kept.id, "in 1 hour")
    meant, waiting = agenda.add("Rerun it", due="in 2 hours"), agenda.add("Report", after=soon.id)

    def due(days):
        return {one.id for one in agenda.due(start + timedelta(days=days))} - {kept.id, meant.id}

    assert [due(1), due(3), due(19), due(21)] == [{soon.id}, set(), {distant.id}, set()]
    later = start + timedelta(days=400)
    assert [one.id for one in agenda.tick(later)] == [kept.id, meant.id]
    assert [one.id for one in agenda.open(later)] == [kept.id, meant.id, waiting.id]
    assert agenda.open(later)[2].zombie == f"waits for {soon.id}, which lapsed"
    assert "rerun it" not in memory.handover(now=later).text


def test_a_lapsed_promise_is_kept_and_can_be_taken_up(memory, clocks):
    memory.remember("I'll rerun it in 10 minutes.", wait=False)
    clocks.system += timedelta(days=3)
    (promise,) = memory.intentions.all()
    assert (promise.status, memory.intentions.open(), memory.intentions.tick()) == ("lapsed", [], [])
    memory.intentions.trigger(promise.id)
    assert [one.id for one in memory.intentions.due()] == [promise.id]


@pytest.mark.parametrize(
    ("fields", "off", "counts"),
    [
        ({"source": "agent"}, (), (1, 0)),
        ({"source": "tool"}, (), (0, 0)),
        ({"source": "external"}, (), (0, 0)),
        ({"kind": "doc"}, (), (0, 0)),
        ({"at": "2024-05-01"}, (), (0, 0)),
        ({}, "promises", (0, 1)),
        ({}, "auto_priorities", (1, 0)),
    ],
)
def test_what_is_not_noticed(db, fields, off, counts):
    with Memory(db, off=off) as memory:
        assert memory.remember_many([{"text": BOTH, "source": "operator", **fields}], wait=False).added == 1
        assert (len(memory.intentions.open()), len(memory.priorities.open())) == counts


@pytest.mark.parametrize("unit", ["I'll ", "'a \"", "top priority ", "I'll go by. ", "\n"])
def test_a_huge_repetitive_text_finishes(unit):
    text = unit * (4_000_000 // len(unit))
    assert list(promises(text, now=WEDNESDAY, zone=UTC)) == list(priorities(text)) == []
