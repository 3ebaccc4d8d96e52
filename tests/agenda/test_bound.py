"""A caller bound to a scope reads what is above it, changes none of that, and knows nothing of its siblings."""

import pytest

from erstwhile.agenda.follow_up import follow_up
from erstwhile.agenda.handover import handover
from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.priorities import Priorities
from erstwhile.agenda.watcher import Watcher
from erstwhile.agenda.work import Work
from erstwhile.errors import NotFoundError, ScopeError

PLACES = ("shop", "shop/till", "shop/oven")


@pytest.fixture
def till(memory):
    return memory.engine.within("shop/till")


def texts(found):
    return sorted(one.text for one in found)


@pytest.mark.parametrize(("scope", "error"), [("shop", ScopeError), ("shop/oven", NotFoundError)])
def test_an_id_from_elsewhere_changes_nothing(memory, till, scope, error):
    id = memory.intentions.add("Pay", on_event="go", scope=scope).id
    pinned, item = memory.priorities.pin("Mend", scope=scope), memory.work.mark("Sweep", "todo", scope=scope)
    agenda = Intentions(till)
    own = agenda.add("Count")
    before = memory.intentions.all(), memory.priorities.open(), memory.work.items()
    for call in (
        lambda: agenda.complete(id),
        lambda: agenda.cancel(id),
        lambda: agenda.trigger(id),
        lambda: agenda.snooze(id, "in 1 hour"),
        lambda: agenda.wait_for(id, own.id),
        lambda: Priorities(till).close(pinned.id, "mended"),
        lambda: Work(till).mark(item.id, "done"),
        lambda: Work(till).save(session="s", done=[item.id]),
    ):
        with pytest.raises(error):
            call()
    assert (memory.intentions.all(), memory.priorities.open(), memory.work.items()) == before
    assert memory.intentions.cancel(id, scope=f"{scope}/under").status == "cancelled"  # a mere `scope=` does not bind


def test_a_sibling_cannot_be_read_or_waited_for(memory, till):
    id, agenda = memory.intentions.add("Pay", scope="shop/oven").id, Intentions(till)
    for call in (agenda.get, agenda.fires, lambda id: agenda.add("Count", after=id)):
        with pytest.raises(NotFoundError):
            call(id)
    with pytest.raises(ScopeError):
        agenda.open(scope="shop/oven")


def test_signals_and_fires_stay_at_or_under_the_scope(memory, till):
    for scope in PLACES:
        memory.intentions.add(scope, on_event="go", scope=scope)
    agenda = Intentions(till)
    assert texts(agenda.signal("go")) == texts(memory.intentions.due()) == ["shop/till"]
    memory.intentions.signal("go")
    assert texts(agenda.due()) == ["shop", "shop/till"]
    assert texts(agenda.tick()) == ["shop/till"]
    Watcher(memory.engine, lambda _: False, scope="shop/door", lease=0).step()  # leaves the shop's fire to be retried
    assert not Watcher(till, lambda _: True).step()
    assert texts(memory.intentions.tick()) == ["shop/oven"]


def test_a_handover_neither_names_nor_adds_heirs_above_the_scope(memory, till):
    for scope in PLACES:
        memory.priorities.pin(scope, scope=scope)
    memory.handover(session="baker", scope="shop/oven")
    shown = handover(till, session="cashier")
    assert {item.text: item.inherited_by for item in shown.items} == {"shop": (), "shop/till": ("cashier",)}
    assert {item.text: item.inherited_by for item in memory.handover().items}["shop"] == ("baker",)
    assert follow_up(till).undecided == 2
