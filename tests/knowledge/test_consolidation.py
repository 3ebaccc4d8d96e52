"""All sentences here are invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.knowledge import consolidation
from erstwhile.models import reading

OLD, NEW = "The timeout is 30 seconds", "We raised the timeout to 60 seconds"


def told(memory, *texts, **options):
    return [memory.remember(text, **options).id for text in texts]


def states(memory, ids):
    return [memory.get(id).state for id in ids]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("chains") / "memory.db") as memory:
        yield memory


@pytest.mark.parametrize(
    "texts",
    [
        ("I live in Berlin", "I moved to Lisbon last week"),
        (OLD, NEW, "Put the timeout back to 30"),
        ("I work at Acme", "I started a new job at Globex"),
        ("The report deadline is 3 March.", "The report deadline was extended to 17 March."),
    ],
)
@pytest.mark.parametrize("days_apart", [0, 40])
def test_each_version_is_replaced_by_the_next(shared, texts, days_apart):
    start, scope = datetime(2025, 1, 8, tzinfo=UTC), f"{texts[0]} {days_apart}"
    times = [start + timedelta(days=days_apart * place, seconds=place) for place in range(len(texts))]
    ids = [shared.remember(text, at=at, scope=scope).id for text, at in zip(texts, times, strict=True)]
    shared.consolidate()
    assert [shared.get(id).superseded_by for id in ids] == [*ids[1:], None]
    assert [record.id for record in shared.links.versions(ids[-1])] == ids


@pytest.mark.parametrize(
    "texts",
    [
        ("I live in Berlin", "I'm in Lisbon for a week on holiday"),
        ("I live in Berlin", "I'm planning to move to Lisbon"),
        ("I live in Berlin", "Should I move to Lisbon?"),
        ("I live in Berlin", "My sister moved to Lisbon last week"),
        ("I live in Berlin", "Jonas moved to Lisbon last week"),
        ("The payments timeout is 30 seconds", "We raised the email timeout to 60 seconds"),
        ("The staging timeout is 30 seconds", "We raised the production timeout to 60 seconds"),
        ("I like tea", "I own a bike"),
    ],
)
def test_a_near_miss_replaces_nothing(shared, texts):
    ids = told(shared, *texts, scope=" ".join(texts))
    shared.consolidate()
    assert states(shared, ids) == ["current", "current"]


def test_speakers_scopes_and_documents_are_kept_apart(memory):
    memory.remember("I live in Berlin", speaker="Ada")
    memory.remember("I moved to Lisbon last week", speaker="Ben")
    memory.remember(OLD, scope="a")
    told(memory, NEW, scope="a/inner")
    told(memory, NEW, scope="b")
    told(memory, OLD, NEW, scope="c", kind="doc")
    memory.consolidate()
    assert memory.links.list() == []


def test_world_time_decides_whatever_the_order_of_writing(memory):
    new = memory.remember("I moved to Lisbon yesterday", at="2025-06-10T12:00")
    memory.consolidate()
    old = memory.remember("I live in Berlin", at="2025-01-01")
    memory.consolidate()
    record = memory.get(old.id)
    assert (record.superseded_by, record.valid_to) == (new.id, datetime(2025, 6, 9, tzinfo=UTC))
    assert memory.around(old.id, now="2025-03-01")[0].state == "current"


def test_a_weaker_source_only_disputes(memory):
    ids = told(memory, OLD, source="operator") + told(memory, NEW, source="agent")
    assert memory.consolidate().disputed == 1
    assert states(memory, ids) == ["current", "disputed"]


def test_an_undone_link_stays_undone(memory):
    ids = told(memory, OLD, NEW)
    assert memory.consolidate().superseded == 1
    memory.links.undo(memory.links.list()[0].id)
    memory.engine.store.run("DELETE FROM bookmarks")
    again = memory.consolidate()
    assert (again.probed, again.superseded) == (1, 0)
    assert states(memory, ids) == ["current", "current"]


def test_the_budget_goes_to_the_likeliest_and_the_rest_wait(memory):
    plain = told(memory, OLD, NEW, scope="a")
    told(memory, "Our accountant is Marion", "Piet does the accounts for us now", scope="b")
    told(memory, "I live in Berlin", "I moved to Lisbon last week", scope="c")
    queued = memory.consolidate(budget=0)
    assert (queued.examined, queued.probed) == (6, 0)
    assert queued.left == queued.qualifying >= 2
    first = memory.consolidate(budget=1)
    assert (first.examined, first.probed, first.superseded, first.left) == (0, 1, 1, queued.left - 1)
    assert memory.consolidate().left == 0
    assert states(memory, plain) == ["superseded", "current"]
    with pytest.raises(ErstwhileError, match="budget"):
        memory.consolidate(budget=-1)


def test_in_a_large_backlog_the_plainest_changes_look_for_partners(memory, monkeypatch):
    monkeypatch.setattr(consolidation, "MOST_SEARCHES", 1)
    ids = told(memory, OLD, "The kettle is blue", NEW, "The shed has 2 doors")
    assert memory.consolidate().passed_over == 3
    assert memory.get(ids[0]).superseded_by == ids[2]


def test_no_two_texts_are_judged_twice(memory, monkeypatch):
    read, original = [], reading.shipped().read
    monkeypatch.setattr(reading.shipped(), "read", lambda inputs: read.extend(inputs) or original(inputs))
    for scope in "ab":
        told(memory, OLD, NEW, scope=scope)
        assert memory.consolidate().superseded == 1
    assert [(one.earlier.text, one.turn.text) for one in read] == [(OLD, NEW)]


def test_a_new_reader_reads_again_and_takes_back_what_it_does_not_see(memory, monkeypatch):
    ids = told(memory, OLD, NEW)
    assert (memory.consolidate().probed, memory.consolidate().probed) == (1, 0)
    monkeypatch.setattr(reading.shipped(), "fingerprint", "another")
    monkeypatch.setattr(reading.Output, "chance", lambda self, head: 0.0)
    assert memory.consolidate().probed == 1
    assert states(memory, ids) == ["current", "current"]


def test_a_move_ends_the_address_and_not_the_allergy_told_with_it(memory):
    told(memory, "I live in Ghent and I am allergic to shellfish.", "I live in Porto now.")
    memory.consolidate()
    (link,) = memory.links.list()
    ended = link.earlier.text[slice(*link.ended)]
    assert "Ghent" in ended and "shellfish" not in ended


def test_two_runs_of_a_job_are_two_events(memory):
    told(
        memory,
        "Daily audit finished: 120 accounts read, all fine.",
        "Daily audit finished: 131 accounts read, all fine.",
    )
    memory.consolidate()
    assert memory.links.list() == []


def test_what_ends_is_a_statement_and_not_its_message(memory, tmp_path):
    old, new = told(memory, f"{OLD} and the logs are kept for a week.", NEW)
    memory.consolidate()
    memory.export(tmp_path / "all.jsonl")
    with Memory(tmp_path / "copy.db") as copy:
        copy.ingest(tmp_path / "all.jsonl")
        for store in (memory, copy):
            (link,) = store.links.list()
            ended = link.earlier.text[slice(*link.ended)]
            assert "timeout" in ended and "logs" not in ended
            assert store.get(old).state == "current"
            assert [(hit.id, hit.state) for hit in store.recall("How long are the logs kept?", k=1).hits] == [
                (old, "current")
            ]
            assert [(hit.id, hit.state) for hit in store.recall("What is the timeout?").hits] == [
                (new, "current"),
                (old, "superseded"),
            ]


def test_missing_vectors_are_caught_up_first(memory):
    ids = told(memory, OLD, NEW, wait=False)
    memory.consolidate()
    assert states(memory, ids) == ["superseded", "current"]


def test_without_the_reader_the_records_wait(db):
    with Memory(db, off="reader") as memory:
        told(memory, OLD, NEW)
        report = memory.consolidate()
        assert report.superseded == 0
        assert "switched off" in report.notices[0]
    with Memory(db) as memory:
        assert memory.consolidate().superseded == 1


def test_without_any_model_the_records_wait(db, no_models):
    with Memory(db, settings=no_models) as memory:
        told(memory, OLD, NEW)
        report = memory.consolidate()
        assert (report.examined, len(report.notices)) == (0, 1)
    with Memory(db) as memory:
        assert memory.consolidate().superseded == 1
    with Memory(db, off="noticed") as memory:
        assert {record.state for record in memory.records()} == {"current"}


def test_odd_text_is_survived(memory):
    told(
        memory,
        "now",
        "我现在住在上海 now 30",
        "我现在住在北京 now 60",
        "?!",
        "because",
        "is now " * 250,
        "🙂 moved to 5",
    )
    assert memory.consolidate().examined == 7


def test_a_setting_is_replaced_by_its_own_news_only(memory):
    ceiling = memory.remember("DB_POOL_MAX is 40.", at="2026-01-01")
    memory.remember("We raised DB_POOL_MIN to 8.", at="2026-03-01")
    memory.consolidate()
    assert memory.get(ceiling.id).state == "current"
    raised = memory.remember("We raised DB_POOL_MAX to 60.", at="2026-04-01")
    memory.consolidate()
    assert memory.get(ceiling.id).superseded_by == raised.id
