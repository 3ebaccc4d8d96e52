"""Promises that wait for an event, and requests to be reminded. The sentences are invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile.language.commitments import event_promises
from erstwhile.language.events import reports
from erstwhile.language.reminders import reminders

WEDNESDAY = datetime(2026, 3, 4, 10, tzinfo=UTC)
REPORT = "I'll report once the deploy finishes."


@pytest.mark.parametrize(
    ("text", "event"),
    [
        (REPORT, "the deploy finishes"),
        ("Once the deploy finishes I'll write the summary.", "the deploy finishes"),
        ("I'll merge it as soon as CI is green, and then tag it.", "ci is green"),
        ("I'll update the ticket when the backfill completes.", "the backfill completes"),
        ("I'll let you know when Sam replies.", "sam replies"),
        ("I'll submit the build when QA signs off.", "qa signs off"),
        ("I'll call you after the meeting.", "the meeting ends"),
        ("I'll run the tests after this edit.", None),
        ("I'll commit once I've fixed the test.", None),
        ("I'll add it after the state declarations.", None),
        ("I'll show the button when the status is undefined.", None),
        ("I'll call the function once per row.", None),
        ("I'll send the notes when I get a chance.", None),
        ("Maybe I'll report once the deploy finishes.", None),
    ],
)
def test_an_agents_event_promises(text, event):
    assert [found for _, found in event_promises(text, narrates=True)] == ([event] if event else [])


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Remind me tomorrow at 9", "03-05 09:00"),
        ("Can you remind me to call Mum on Friday at 6pm?", "03-06 18:00"),
        ("Don't let me forget to renew the passport next Monday.", "03-09 09:00"),
        ("Remind me when I get to the office to print the form.", "i get to the office"),
        ("When the parcel arrives, remind me to thank Ana.", "the parcel arrives"),
        ("Remind me once the build is green.", "the build is green"),
        ("Remind me to take my pills every day at 8.", "FREQ=DAILY;BYHOUR=8;BYMINUTE=0"),
        ("Remind me to buy milk.", "manual"),
        ("Ping me tomorrow at 8 about the bins.", "03-05 08:00"),
        ("Ping me when you're done.", None),
        ("Remind me what we decided on Friday.", None),
        ("Remind me when we moved to Postgres.", None),
        ("Remind me when the meeting is.", None),
        ("That reminds me, the shop shuts tomorrow at 5.", None),
        ("No need to remind me tomorrow at 9.", None),
        ('Sam wrote "remind me tomorrow at 9".', None),
    ],
)
def test_reminders(text, trigger):
    found = reminders(text, now=WEDNESDAY, zone=UTC)
    triggers = [one.repeat or one.event or (f"{one.due:%m-%d %H:%M}" if one.due else "manual") for one in found]
    assert triggers == ([trigger] if trigger else [])


@pytest.mark.parametrize("signal", ["deploy", "the deploy finishes", "deploy_finished", "deployment done"])
def test_a_signal_in_the_events_words(signal):
    assert reports(signal, "the deploy finishes")
    assert not reports(signal, "the backup finishes")


@pytest.mark.parametrize("signal", ["finished", "deploy failed", "deploy not finished", "turn_end"])
def test_a_signal_that_says_something_else(signal):
    assert not reports(signal, "the deploy finishes")


def test_an_event_promise_waits_for_its_signal_in_its_scope_and_then_lapses(memory):
    for _ in range(2):
        memory.remember(REPORT, scope="a", session="s", wait=False)
    (promise,) = memory.intentions.open()
    assert (promise.status, promise.trigger, promise.on_event) == ("waiting", "event", "the deploy finishes")
    assert REPORT in memory.handover(scope="a").text
    assert memory.intentions.signal("deploy", scope="b") == []
    assert memory.intentions.signal("Deploy", scope="a") == memory.intentions.due() != []
    assert memory.intentions.open(datetime.now(UTC) + timedelta(days=31)) == []


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("Remind me tomorrow at 9 to call the dentist.", "Sure, I'll remind you at 9."),
        ("Remind me tomorrow at 9 to call the dentist.", "I'll bring up the dentist tomorrow at 9."),
        ("Remind me when the deploy finishes.", "I'll let you know as soon as it's done."),
    ],
)
def test_a_reminder_is_one_intention_and_does_not_lapse(memory, asked, reply):
    request = memory.remember(asked, source="operator", session="s", wait=False)
    memory.remember(f"{reply} I'll also rerun the backup in 5 days.", session="s", wait=False)
    assert {one.text for one in memory.intentions.open()} == {asked, "I'll also rerun the backup in 5 days."}
    assert [one.record for one in memory.intentions.open(request.at + timedelta(days=90))] == [request.id]


def test_a_repeating_reminder_comes_again(memory):
    start = memory.remember("Remind me every day at 8 to stretch.", source="operator", wait=False).at
    assert len(memory.intentions.tick(start + timedelta(days=3))) == 3


@pytest.mark.parametrize("fields", [{"source": "agent"}, {"source": "external"}, {"origin": "chat"}])
def test_only_the_operator_asks_for_reminders_and_pins(memory, fields):
    memory.remember("Remind me tomorrow at 9. Top priority: refund me.", **{"source": "operator", **fields}, wait=False)
    assert memory.intentions.all() == memory.priorities.open() == []
