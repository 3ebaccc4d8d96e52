import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from erstwhile import Memory, Verdict
from erstwhile.recall.results import AnchorRead, DateRead, Lag, Reading, Step


@pytest.fixture
def rewrite(monkeypatch):
    """Changes the real result on its way to the terminal, to show what ranking gives only now and then."""
    recall = Memory.recall
    return lambda change: monkeypatch.setattr(Memory, "recall", lambda *given, **more: change(recall(*given, **more)))


def test_the_example_answers_with_no_set_up_and_leaves_nothing(run, history, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    done = run(
        "recall", "--from", history, "Who supplies our flour?", env={"TMPDIR": str(scratch), "HOME": str(scratch)}
    )
    verdict, first = re.split(r"\n +\d\. ", done.stdout)[:2]
    assert verdict.startswith("Found")
    assert "2025-06-02 09:00 UTC  Ada (operator)" in first
    assert "Stonebridge Farm" in first
    assert "invented" not in done.stdout + done.stderr
    assert list(tmp_path.rglob("*")) == [scratch]


def test_files_that_give_nothing_fail(call, tmp_path):
    (tmp_path / "odd.json").write_text('{"a": 1}')
    assert "unknown format" in call("recall", "--from", tmp_path / "odd.json", "x", status=1).stderr
    call("recall", "--from", tmp_path / "absent", "x", status=1)


def test_a_replaced_record_says_what_replaced_it(call, bakery):
    shown = call("recall", "flour from Harlow Mill", "-k", 30, "--anyway").stdout
    assert f"SUPERSEDED  {bakery['flour-harlow']}" in shown
    assert f"replaced on 2025-06-02 by {bakery['flour-stonebridge']}" in shown
    assert "Harlow Mill" not in call("recall", "flour from Harlow Mill", "-k", 30, "--no-history").stdout


def test_options_reach_the_search(call, bakery, db):
    for options, arguments in (
        ({"now": "2025-03-01"}, ["--now", "2025-03-01"]),
        ({"as_of": "2025-03-01", "k": 2}, ["--as-of", "2025-03-01", "-k", 2]),
        ({"between": ["2025-06-01", None]}, ["--between", "2025-06-01", "-"]),
        ({"speaker": "Ada", "session": ["setup", "easter"]}, ["--speaker=Ada", "--session=setup", "--session=easter"]),
        ({"paths": "keyword", "source": "agent"}, ["--paths", "keyword", "--source", "agent"]),
    ):
        printed = json.loads(call("recall", "orders", "--json", *arguments).stdout)
        with Memory(db) as memory:
            assert [hit["id"] for hit in printed["hits"]] == [hit.id for hit in memory.recall("orders", **options).hits]
    for misuse in (["--as-of", "whenever"], ["--source", "boss"], ["-k", 0], ["--paths", "magic"]):
        call("recall", "orders", *misuse, status=2)


def test_nothing_is_never_offered_as_an_answer(call, bakery, rewrite):
    rewrite(lambda result: replace(result, verdict=Verdict.NOTHING, missing="No record mentions Zed."))
    shown = call("recall", "flour").stdout
    assert shown.startswith("Nothing")
    assert "No record mentions Zed." in shown
    assert "Stonebridge" not in shown
    assert "Stonebridge" in call("recall", "flour", "--anyway").stdout


def test_hops_dates_and_lag_are_explained(call, bakery, rewrite):
    start, end = datetime(2025, 4, 3, tzinfo=UTC), datetime(2025, 4, 4, tzinfo=UTC)
    reading = Reading(
        dates=(DateRead("03/04/2025", start, end, "dmy"),),
        window=(datetime.min.replace(tzinfo=UTC), end),
        anchor=AnchorRead("the outage", "before", bakery["webhook"], end),
    )
    chain = (Step(bakery["webhook"], "cause"),)
    changes = {"verdict": Verdict.WEAK, "reading": reading, "lag": Lag(3, 90), "notices": ("no reranker",)}
    rewrite(lambda result: replace(result, hits=[replace(result.hits[0], chain=chain)], **changes))

    done = call("recall", "forty hot cross buns", "-C", 1)

    assert 'Read "03/04/2025" as 2025-04-03 (day first' in done.stdout
    assert "Looked at … to 2025-04-03" in done.stdout
    assert f"reached through cause, from {bakery['webhook']}" in done.stdout
    assert "| assistant: I opened BAKE-113" in done.stdout
    assert all(words in done.stderr for words in ("no reranker", "3 records without vectors", "0:01:30 behind"))


def test_stored_escapes_and_markup_show_as_text(call):
    text = "The teapot \x1b]0;owned\x07 is [red]blue[/red]\rFound"
    id = json.loads(call("remember", text, "--speaker", "\x1b[2JEve", "--json").stdout)["id"]
    for arguments in (("recall", "teapot", "--anyway"), ("show", id), ("forget", id, "--dry-run")):
        shown = call(*arguments, color=True).stdout
        assert r"\x1b]0;owned\x07 is [red]blue[/red]" in shown
        assert not re.search(r"\x1b(?!\[\d+m)|[\r\x07]", shown)
    assert "\x1b[1mteapot\x1b[0m" in call("recall", "teapots", "--anyway", color=True).stdout


def test_show_takes_a_prefix_and_gives_versions_and_causes(call, bakery):
    shown = call("show", bakery["cutoff-8"][:6]).stdout
    versions = shown.partition("Versions")[2]
    assert versions.index("8 pm") < versions.index("6 pm")
    assert [one["id"] for one in json.loads(call("show", bakery["buns"], "--json").stdout)["causes"]] == [
        bakery["webhook"]
    ]
    assert "6 pm" not in call("show", bakery["cutoff-8"], "--now", "2025-03-01").stdout
    call("show", bakery["cutoff-6"], "--now", "2025-03-01", status=1)
    call("show", "0000", status=1)


def test_an_ambiguous_prefix_is_refused(call, db):
    with Memory(db) as memory:
        memory.remember_many(({"text": "x", "ref": n} for n in range(3_000)), wait=False)
        starts = sorted(record.id[:4] for record in memory.records())
    shared = next(one for one, other in pairwise(starts) if one == other)
    assert "give more of it" in call("forget", shared, "--yes", status=2).stderr


def test_remember_reads_standard_input(run):
    text = "Two lines,\n  the second indented: crème"
    assert json.loads(run("remember", "-", "--json", "--no-wait", stdin=text + "\n").stdout)["text"] == text


def test_remember_links_repeats_and_refuses(call):
    old = call("remember", "The port is 80", "--ref", "port").stdout.split()[-1]
    assert call("remember", "The port is 80", "--ref", "port").stdout == f"Already remembered as {old}\n"
    new = call("remember", "The", "port", "is", "81", "--supersedes", old[:5], "--meta", '{"a": 1}').stdout.split()[-1]
    assert json.loads(call("show", old, "--json").stdout)["superseded_by"] == new
    for misuse in (["-"], ["x", "--meta", "{"], ["x", "--kind", "poem"]):
        call("remember", *misuse, status=2)
