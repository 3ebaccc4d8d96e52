"""The agenda among the hits of a recall. The people are invented."""

from datetime import UTC, datetime

import pytest

from erstwhile import Memory
from erstwhile.agents.mcp_tools import Tools
from erstwhile.context.fence import record_line
from erstwhile.types import Source

REPORT, RENEW, ROWS = "I'll send Sam the report in 2 days.", "Renew the TLS certificate", "Stop dropping rows"
MIGRATE, CHANGELOG, SHOP = "Migrate the billing database", "Write the changelog", "Call the shop"


def fill(memory):
    for text in ("Sam's phone number is 555 0101.", REPORT, "The shop is open on Sundays."):
        memory.remember(text, source="operator", speaker="Ada", session="s", scope="ada", meta={"team": "ops"})
    memory.intentions.add(RENEW, due="in 5 days", scope="ada")
    memory.intentions.cancel(memory.intentions.add(SHOP, scope="ada").id)
    memory.priorities.close(memory.priorities.pin(ROWS, scope="ada").id, "fixed in abc1234")
    memory.work.save(session="w", plan=[MIGRATE, CHANGELOG], done=[MIGRATE], scope="ada")
    return memory


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("asking") / "memory.db") as memory:
        yield fill(memory)


def items(result):
    return [(item.text, item.status) for hit in result.hits if "agenda" in hit.paths for item in hit.agenda]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What did I promise Sam?", [(REPORT, "waiting")]),
        ("What's still open?", [(REPORT, "waiting"), (RENEW, "waiting"), (CHANGELOG, "todo")]),
        ("What have we finished?", [(MIGRATE, "done"), (ROWS, "closed")]),
        ("What was cancelled?", [(SHOP, "cancelled")]),
        ("What are my priorities?", [(ROWS, "closed")]),
        ("Did we finish the migration?", [(MIGRATE, "done")]),
        ("Is the changelog done yet?", [(CHANGELOG, "todo")]),
        ("When do I have to renew the certificate?", [(RENEW, "waiting")]),
    ],
)
def test_questions_that_the_agenda_answers(filled, question, expected):
    result = filled.recall(question)
    assert (result.verdict, items(result)) == ("found", expected)
    assert [hit.rank for hit in result.hits] == list(range(1, len({hit.id for hit in result.hits}) + 1))


@pytest.mark.parametrize(
    "question",
    [
        *("What did I promise Ana?", "Did we finish the kitchen?", "What is Sam's phone number?"),
        *("When is the shop open?", "Is it open?", "What is the capital of France?", "What is overdue?"),
    ],
)
def test_other_questions_rank_as_they_would_without_it(filled, question):
    with Memory(filled.location, off="agenda") as without:
        results = filled.recall(question), without.recall(question)
    assert len({(one.verdict, one.strength, *(hit.id for hit in one.hits)) for one in results}) == 1


@pytest.mark.parametrize(
    ("filters", "texts"),
    [
        ({"scope": "bo"}, []),
        ({"scope": "ada/bakery"}, [REPORT, RENEW, CHANGELOG]),
        ({"speaker": "ada"}, [REPORT]),
        ({"session": "w"}, [CHANGELOG]),
        ({"source": "operator"}, [REPORT]),
        ({"kind": "doc"}, []),
        ({"where": {"team": "ops"}}, [REPORT]),
        ({"where": {"team": "sales"}}, []),
        ({"between": ("2020-01-01", "2020-12-31")}, []),
        ({"paths": "keyword"}, []),
        ({"now": "2020-01-01"}, []),
        ({"k": 1}, [REPORT]),
    ],
)
def test_filters(filled, filters, texts):
    assert [text for text, _ in items(filled.recall("What's still open?", **filters))] == texts


def test_each_kind_as_it_stood(memory):
    added, pinned = memory.intentions.add(RENEW), memory.priorities.pin(ROWS)
    memory.work.mark(MIGRATE, "doing")
    then = datetime.now(UTC)
    memory.intentions.complete(added.id)
    memory.priorities.close(pinned.id, "fixed in abc1234")
    memory.work.mark(MIGRATE, "done")
    memory.priorities.pin("Paint the fence")
    earlier = memory.recall("What is on the agenda?", now=then)
    assert dict(items(earlier)) == {RENEW: "waiting", ROWS: "open", MIGRATE: "doing"}
    assert not any(item.evidence for hit in earlier.hits for item in hit.agenda)
    (hit,) = memory.recall(ROWS).hits
    assert (hit.id, hit.text, hit.is_record, hit.agenda[0].evidence) == (pinned.id, ROWS, False, "fixed in abc1234")


def test_a_turn_is_one_hit_with_all_its_items_until_it_is_retired(memory):
    memory.remember("Could you look over my CV?", speaker="Priya", session="s", source="external")
    turn = memory.remember("I'll read it tonight. I'll get it back to you in 2 days.", session="s")
    result = memory.recall("What did I promise Priya?")
    assert (result.verdict, result.hits[0].id, len(items(result))) == ("found", turn.id, 2)
    memory.retire(turn.id)
    assert items(memory.recall("What did I promise Priya?")) == []


def test_a_replaced_turn_follows_what_replaced_it(memory):
    old = memory.remember(REPORT)
    new = memory.remember("My promise to Sam is the slides, not the report.", supersedes=old.id)
    assert [hit.id for hit in memory.recall("What did I promise Sam?").hits] == [new.id, old.id]
    assert [hit.id for hit in memory.recall("What did I promise Sam?", history=False).hits] == [new.id]


def test_other_scopes_items_are_not_read(memory, rows_read):
    fill(memory).work.save(session="w", plan=[f"Step {number}" for number in range(100)], scope="bo")
    with rows_read(memory) as counts:
        assert len(items(memory.recall("What's still open?", scope="ada"))) == 3
    assert max(counts) < 50


def test_other_users_of_hits_show_the_status(filled, run):
    question = "Did we stop dropping rows?"
    (shown, *_) = Tools(filled, filled, True, Source.AGENT).recall(question)["hits"]
    assert (shown["agenda"][0]["status"], shown["agenda"][0]["evidence"]) == ("closed", "fixed in abc1234")
    for text in (
        filled.ask(question).text,
        record_line(filled.recall(question).hits[0], UTC),
        run("recall", question, "--around", 1, "--db", filled.location).stdout,
    ):
        assert "closed on" in text
        assert "fixed in abc1234" in text
