"""Triggers, fires and replay, on both databases."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.agenda import queue
from erstwhile.agenda.conditions import compare
from erstwhile.agenda.watcher import MOST_ATTEMPTS, Watcher

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
HOT = {"key": "heat", "op": ">", "value": 30}
either_clock = pytest.mark.parametrize("start", [datetime(2020, 3, 1, tzinfo=UTC), datetime(2090, 3, 1, tzinfo=UTC)])


def texts(found):
    return [one.text for one in found]


def now():
    return datetime.now(UTC)


@either_clock
def test_a_time_fires_once_and_stays_due_until_completed(memory, start):
    agenda = memory.intentions
    late, early = agenda.add("late", due=start + HOUR), agenda.add("early", due=start)
    assert agenda.due(start - HOUR) == agenda.tick(start - HOUR) == []
    assert texts(agenda.due(start)) == ["early"]
    assert texts(agenda.tick(start + DAY)) == ["early", "late"]
    assert agenda.tick(start + DAY) == agenda.due(start - HOUR) == []
    assert texts(agenda.due(start + DAY)) == ["early", "late"]
    agenda.complete(early.id)
    agenda.cancel(late.id)
    assert agenda.due(start + DAY) == agenda.tick(start + DAY) == agenda.due() == []


@either_clock
def test_events_and_prerequisites_work_on_a_simulated_clock(memory, start):
    agenda = memory.intentions
    agenda.signal("deploy")
    first = agenda.add("first", on_event="Deploy")
    agenda.add("second", after=[first.id])
    assert agenda.due(start) == []
    assert texts(agenda.signal("deploy")) == texts(agenda.tick(start)) == ["first"]
    assert agenda.signal("deploy") == agenda.tick(start) == []
    agenda.complete(first.id)
    assert texts(agenda.due(start)) == texts(agenda.tick(start)) == ["second"]


@either_clock
def test_a_dated_state_that_came_and_went_fires_from_its_own_time(memory, start):
    memory.intentions.add("cool it", when=HOT)
    memory.facts.set("heat", 40, at=start)
    memory.facts.set("heat", 20, at=start + HOUR)
    assert memory.intentions.due(start - HOUR) == []
    assert texts(memory.intentions.due(start + DAY)) == texts(memory.intentions.tick(start + DAY)) == ["cool it"]
    assert memory.intentions.tick(start + DAY) == []


def test_a_state_counts_only_while_it_holds_and_after_the_intention_was_added(memory):
    memory.facts.set("heat", 40, source="operator")
    memory.intentions.add("already", when=HOT)
    memory.facts.set("heat", 20, source="operator")
    memory.intentions.add("later", when=HOT)
    memory.facts.set("heat", 50, source="external")
    assert texts(memory.intentions.due()) == ["already"]
    for heat in (35, 10):
        memory.facts.set("heat", heat, source="operator")
    assert texts(memory.intentions.due()) == texts(memory.intentions.tick()) == ["already", "later"]


def test_an_expected_state_can_be_corrected_before_it_comes(memory):
    tomorrow = now() + DAY
    memory.intentions.add("cool it", when=HOT)
    memory.facts.set("heat", 40, valid_from=tomorrow)
    assert memory.intentions.tick() == memory.intentions.due() == []
    assert texts(memory.intentions.due(tomorrow)) == ["cool it"]
    memory.facts.set("heat", 20, valid_from=tomorrow)
    assert memory.intentions.due(tomorrow + DAY) == []


@pytest.mark.parametrize(
    ("actual", "op", "wanted", "holds"),
    [
        ("91", ">", 90, True),
        ("9", "<", "10", True),
        (2, "==", 2.0, True),
        ("1.10", "==", "1.1", False),
        (True, "==", 1, False),
        ("red", "!=", "green", True),
        ("full", ">", 90, False),
        ("full", "<=", 90, False),
        (None, "<", 1, False),
        ("2026-05-01", ">=", "2026-04-30", True),
    ],
)
def test_comparisons(actual, op, wanted, holds):
    assert compare(actual, op, wanted) is holds


def test_several_triggers_must_all_be_met_and_none_means_by_hand(memory):
    agenda = memory.intentions
    agenda.add("both", due=now() + HOUR, on_event="go")
    manual = agenda.add("by hand")
    assert agenda.due(now() + DAY) == []
    agenda.signal("go")
    assert (agenda.due(), texts(agenda.due(now() + DAY))) == ([], ["both"])
    agenda.trigger(manual.id)
    assert texts(agenda.tick()) == ["by hand"]
    agenda.trigger(manual.id)
    assert agenda.tick() == []


@either_clock
def test_a_snoozed_intention_fires_afresh(memory, start):
    agenda = memory.intentions
    one = agenda.add("call", due=start)
    agenda.tick(start)
    agenda.snooze(one.id, start + DAY)
    assert agenda.due(start + HOUR) == agenda.tick(start + HOUR) == []
    assert agenda.open(start + HOUR)[0].status == "snoozed"
    assert texts(agenda.tick(start + DAY)) == ["call"]
    assert agenda.fires(one.id) == ([start, start + DAY] if start < now() else [])


@pytest.mark.parametrize(("first_day", "clock"), [("2027-03-26", "1:30"), ("2027-10-29", "1:30"), ("2027-03-26", "9")])
def test_a_change_of_clocks_neither_skips_nor_repeats_a_day(db, first_day, clock):
    zone = ZoneInfo("Europe/London")
    start = datetime.fromisoformat(first_day).replace(tzinfo=zone).astimezone(UTC)
    with Memory(db, settings=Settings(zone=zone)) as memory:
        memory.intentions.add("pills", due=f"every day at {clock} am", at=start)
    with Memory(db) as elsewhere:
        fires = [fire for step in range(230) for fire in elsewhere.intentions.tick(start + step * HOUR / 2)]
    local = [fire.due_at.astimezone(zone) for fire in fires]
    assert [moment.day for moment in local] == [(start + HOUR + n * DAY).day for n in range(5)]
    assert local[0].time() == local[-1].time()


def test_completing_a_repeat_deals_with_one_occurrence_unless_it_is_final(memory):
    agenda, start = memory.intentions, datetime(2090, 1, 1, tzinfo=UTC)
    one = agenda.add("water", due="every day at 9", at=start)
    assert len(agenda.tick(start + 3 * DAY)) == 3
    assert agenda.complete(one.id).due_at == start + 3 * DAY + 9 * HOUR
    assert agenda.due(start + 3 * DAY) == []
    assert len(agenda.tick(start + 4 * DAY)) == 1
    assert agenda.complete(one.id, final=True).status == "completed"
    assert agenda.tick(start + 9 * DAY) == []


def test_completing_a_repeat_again_skips_nothing(memory):
    agenda = memory.intentions
    for start in (now() - 3 * DAY, now()):  # one that is due, and one done early
        one = agenda.add("feed the cat", due="every day", at=start)
        following = agenda.complete(one.id).due_at
        assert now() < following <= now() + 2 * DAY
        assert agenda.complete(one.id).due_at == agenda.complete(one.id).due_at == following


def test_a_repeat_can_be_done_early_once_the_next_is_nearer_than_the_last(memory, clocks):
    agenda = memory.intentions
    clocks.system = datetime(2031, 5, 5, 9, 5, tzinfo=UTC)
    one = agenda.add("feed the cat", due="every day at 9", at=clocks.system - HOUR)
    agenda.complete(one.id)
    clocks.system += 23 * HOUR
    assert agenda.complete(one.id).due_at == agenda.complete(one.id).due_at == datetime(2031, 5, 7, 9, tzinfo=UTC)


def test_a_snooze_never_brings_anything_forward(memory):
    agenda, due = memory.intentions, now() + DAY
    one = agenda.add("call", due=due)
    with pytest.raises(ErstwhileError, match="only puts it off"):
        agenda.snooze(one.id, "in 1 hour")
    agenda.snooze(one.id, due + DAY)
    assert agenda.snooze(one.id, due + HOUR).due_at == due + HOUR


def test_the_same_snooze_twice_is_one_fire(memory):
    agenda, until = memory.intentions, now() - HOUR
    one = agenda.add("call", due=until - DAY)
    fires = [(agenda.snooze(one.id, until), agenda.tick())[1] for _ in range(2)]
    assert list(map(texts, fires)) == [["call"], []]


@pytest.mark.parametrize("number", [5, 0, -1, 3600.0, "0", 20260403])
def test_a_small_number_is_no_time(db, number):
    with Memory(db) as memory:
        one = memory.intentions.add("real", due=1_800_000_000)
        for call in (
            lambda: memory.intentions.add("x", due=number),
            lambda: memory.intentions.snooze(one.id, number),
            lambda: memory.intentions.due(number),
            lambda: memory.facts.get("heat", as_of=number),
            lambda: memory.remember("x", at=number, wait=False),
        ):
            with pytest.raises(ErstwhileError, match="cannot read"):
                call()
        assert memory.intentions.all() == [one]
        assert one.due_at == datetime.fromtimestamp(1_800_000_000, UTC)


def test_work_along_a_chain_reads_the_same_however_long_it_is(db, rows_read):
    with Memory(db) as memory:
        agenda, costs = memory.intentions, []
        for length in (5, 1_100):  # deeper than Python recurses
            with memory.engine.store.writing():
                chain = [agenda.add("first", due=now()).id]
                for _ in range(length):
                    chain.append(agenda.add("next", after=chain[-1]).id)
            with rows_read(memory) as count:
                last = agenda.add("last", after=chain[-1])
                agenda.wait_for(agenda.add("joined").id, last.id)
                agenda.complete(chain[0])
                assert [one.id for one in agenda.tick()] == [one.id for one in agenda.due()] == [chain[1]]
            costs.append(sum(count))
            agenda.cancel(chain[1])
            assert chain[1] in agenda.get(last.id).zombie
        assert costs[0] == costs[1]


def test_a_condition_reads_the_same_however_often_its_fact_changed(db, no_models, rows_read):
    with Memory(db, settings=no_models) as memory:
        costs = []
        for changes in (5, 5, 60):  # the first round warms up
            for step in range(changes):
                memory.facts.set("heat", -step)
            memory.intentions.tick()
            with rows_read(memory) as adding:
                one = memory.intentions.add("cool it", when=HOT)
            for heat in (40, 10):
                memory.facts.set("heat", heat)
            with rows_read(memory) as firing:
                assert texts(memory.intentions.tick()) == ["cool it"]
            costs.append(sum(adding + firing))
            memory.intentions.complete(one.id)
        assert costs[1] == costs[2]


def test_now_replays_and_never_revives(memory):
    agenda = memory.intentions
    one = agenda.add("ship", on_event="green")
    waiting = now()
    agenda.signal("green")
    due = now()
    agenda.complete(one.id)
    assert [[found.status for found in agenda.open(at)] for at in (waiting, due, now())] == [["waiting"], ["due"], []]
    assert (texts(agenda.due(due)), agenda.tick(due)) == (["ship"], [])


def test_zombies(memory):
    agenda = memory.intentions
    agenda.add("fresh", due=now() - DAY)
    agenda.add("old", due=now() - 30 * DAY)
    root = agenda.add("root")
    agenda.add("grandchild", after=agenda.add("child", after=root.id).id)
    agenda.cancel(root.id)
    reason = f"waits for {root.id}, which was cancelled"
    found = {one.text: one.zombie for one in agenda.zombies()}
    assert found == {"old": "overdue by 30 days", "child": reason, "grandchild": reason}


def test_siblings_cannot_see_signal_or_change_each_other(memory):
    agenda = memory.intentions
    one = agenda.add("a's", on_event="go", scope="a")
    agenda.add("a's state", when=HOT, scope="a")
    memory.facts.set("heat", 40, scope="b")
    assert agenda.signal("go", scope="b") == agenda.due() == []
    agenda.signal("go", scope="a/deep")
    memory.facts.set("heat", 40, scope="a")
    assert agenda.due(scope="b") == agenda.tick(scope="b") == []
    with pytest.raises(ErstwhileError, match="no intention"):
        agenda.cancel(one.id, scope="b")
    assert len(agenda.tick(scope="a")) == 2


def test_bad_input_changes_nothing(memory):
    agenda = memory.intentions
    first = agenda.add("first")
    second = agenda.add("second", after=[first.id])
    third = agenda.add("third", after=[second.id])
    gone = agenda.cancel(agenda.add("gone").id)
    before = agenda.all()
    for message, call in [
        ("cycle", lambda: agenda.wait_for(first.id, [third.id])),
        ("cycle", lambda: agenda.wait_for(first.id, first.id)),
        ("no intention", lambda: agenda.add("x", after=[first.id, "nope"])),
        ("no intention", lambda: agenda.complete("nope")),
        ("already cancelled", lambda: agenda.complete(gone.id)),
        ("operator", lambda: agenda.add("x", when={**HOT, "op": "=~"})),
        ("expected a dict", lambda: agenda.add("x", when="heat > 30")),
        ("number or text", lambda: agenda.add("x", when={**HOT, "value": [1]})),
        ("cannot read", lambda: agenda.add("x", due="whenever")),
        ("cannot read", lambda: agenda.tick("whenever")),
        ("repeat", lambda: agenda.snooze(first.id, "every day")),
        ("empty", lambda: agenda.add(" ")),
    ]:
        with pytest.raises(ErstwhileError, match=message):
            call()
    assert agenda.all() == before


def test_the_queue_can_be_rebuilt(memory):
    agenda = memory.intentions
    agenda.add("fired", due=now())
    agenda.tick()
    agenda.add("unfired", due=now())
    agenda.cancel(agenda.add("gone", due=now()).id)
    memory.engine.store.run("DELETE FROM intention_queue")
    queue.rebuild(memory.engine)
    assert (texts(agenda.due()), texts(agenda.tick())) == (["fired", "unfired"], ["unfired"])


def test_competing_ticks_share_the_fires(location):
    with Memory(location) as memory:
        ids = [memory.intentions.add("x", due=datetime(2090, 1, day)).id for day in range(1, 21)]
    together = threading.Barrier(3)

    def take(_):
        with Memory(location) as own:
            together.wait()
            return [fire.id for day in range(1, 21) for fire in own.intentions.tick(datetime(2090, 1, day))]

    with ThreadPoolExecutor(3) as pool:
        assert sorted(id for taken in pool.map(take, range(3)) for id in taken) == sorted(ids)


def test_a_failed_delivery_is_tried_again_under_one_name_and_then_left_due(memory):
    memory.intentions.add("page me", due=now())
    seen = []
    watcher = Watcher(memory.engine, lambda delivery: bool(seen.append(delivery)), lease=0)
    while watcher.step():
        pass
    assert [one.attempt for one in seen] == list(range(1, MOST_ATTEMPTS + 1))
    assert len({one.fire for one in seen}) == len(memory.intentions.due()) == 1


def test_many_watchers_of_one_fact_give_the_same_answer_twice(memory):
    for level in range(30):
        memory.intentions.add(str(level), when={**HOT, "value": level})
    for heat in (3, 0):
        memory.facts.set("heat", heat)
    assert texts(memory.intentions.due()) == texts(memory.intentions.due()) == ["0", "1", "2"]
