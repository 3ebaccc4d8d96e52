"""A future `now`, and a store whose clock is ahead of the system's."""

from datetime import timedelta

from erstwhile import Memory
from erstwhile.agenda.watcher import Watcher

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def texts(found):
    return [one.text for one in found]


def test_a_simulated_fire_comes_once_and_again_in_earnest(location, clocks):
    ahead = clocks.system + 9 * DAY
    with Memory(location) as memory:
        memory.intentions.add("overdue", due=clocks.system - HOUR)
        memory.intentions.add("later", due="in 2 days")
        assert texts(memory.intentions.tick(ahead)) == ["overdue", "later"]
    with Memory(location) as memory:
        agenda, delivered = memory.intentions, []
        assert agenda.tick(ahead) == agenda.tick(ahead + DAY) == []
        assert texts(agenda.due()) == texts(agenda.tick()) == ["overdue"]
        watcher = Watcher(memory.engine, lambda delivery: not delivered.append(delivery.intention))
        assert not watcher.step()
        clocks.system += 3 * DAY
        assert watcher.step()
        assert texts(delivered) == ["later"]


def test_a_look_ahead_does_not_make_an_expected_state_come_true(memory, clocks):
    tomorrow = clocks.system + DAY
    memory.intentions.add("cool it", when={"key": "heat", "op": ">", "value": 30})
    memory.facts.set("heat", 40, valid_from=tomorrow)
    assert texts(memory.intentions.tick(tomorrow + HOUR)) == ["cool it"]
    memory.facts.set("heat", 20, valid_from=tomorrow)
    clocks.system += 2 * DAY
    assert memory.intentions.due() == memory.intentions.tick() == []


def test_a_simulated_repeat_runs_on_and_skips_no_real_day(memory, clocks):
    agenda = memory.intentions
    one = agenda.add("water", due="every day at 9")
    for day in range(4):
        moment = one.due_at + day * DAY
        assert [fire.due_at for fire in agenda.tick(moment)] == [moment]
        agenda.complete(one.id)
        assert agenda.due(moment) == []
    assert agenda.get(one.id).due_at == one.due_at + DAY
    clocks.system = one.due_at + DAY
    assert texts(agenda.due()) == texts(agenda.tick()) == ["water"]


def test_a_store_that_is_ahead_fires_nothing_early_and_holds_nothing_back(memory, clocks):
    clocks.ahead, agenda = 300 * DAY, memory.intentions
    later = agenda.add("later", due="in 3 days")
    assert abs(later.due_at - clocks.system - 3 * DAY) < DAY
    first = agenda.add("first", on_event="go")
    repeat = agenda.add("repeat", due="every day at 9", after=first.id)
    assert texts(agenda.signal("go")) == texts(agenda.due()) == texts(agenda.tick()) == ["first"]
    assert agenda.get(first.id).due_at < clocks.system + HOUR
    agenda.complete(first.id)
    clocks.system = repeat.due_at
    assert [texts(agenda.tick()), texts(agenda.tick())] == [["repeat"], []]


def test_changes_keep_their_order_and_are_seen_after_the_clock_is_set_back(memory, clocks):
    memory.priorities.pin("older")
    memory.work.save(session="one", goal="older", plan=["Parse"])
    clocks.system, clocks.ahead = clocks.system - 30 * DAY, 30 * DAY
    memory.priorities.pin("newer")
    memory.work.save(session="two", goal="newer", done=["Parse"])
    memory.intentions.complete(memory.intentions.add("Call the bank").id)
    memory.priorities.close(memory.priorities.pin("brief").id, "valve replaced")
    assert texts(memory.priorities.open()) == [state.goal for state in memory.work.latest()] == ["newer", "older"]
    text = memory.handover().text
    assert all(f"{part} [just now]" in text for part in ("Done: Parse", "Done: Call the bank", "valve replaced"))
