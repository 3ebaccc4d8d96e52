"""Which rows are the same, which correct others, and what their cells mean."""

import os
from datetime import UTC, datetime

import pytest
from ingest.histories import chatgpt

from erstwhile.ingest import detect
from erstwhile.ingest.reader import Reader


def table(header, *rows):
    return "\n".join([header, *rows]) + "\n"


def current(memory):
    return sorted(record.text for record in memory.records() if record.state == "current")


@pytest.mark.parametrize("cell", ["2026-05-06", "2026-05-06 08:15", "2026-05-06T08:15:42Z", ""])
@pytest.mark.parametrize("ref", ["", "valve"])
def test_a_state_that_comes_back_is_kept_once(plain_memory, save, cell, ref):
    def log(*states):
        return save("a.csv", table("id,at,speaker,text", *(f"{ref},{cell},Iris,{state}" for state in states)))

    plain_memory.ingest(log("on"))
    (first,) = plain_memory.records()
    assert plain_memory.ingest(log("on", "off", "on")).added == 2
    assert plain_memory.ingest(log("on", "off", "on", "off", "on")).added == 2
    assert current(plain_memory) == ["off", "off", "on", "on", "on"]
    assert plain_memory.get(first.id).text == "on"


@pytest.mark.parametrize(
    ("rows", "added"),
    [
        ([",2026-05-06,dose,", ",2026-05-06,dose,"], 2),
        ([",2026-05-06,dose,", ",2026-05-07,rest,", ",2026-05-06,dose,"], 3),
        ([",2026-05-06 08:15:42,dose,hall", ",2026-05-06 08:15:42,dose,attic"], 2),
        ([",2026-05-06 08:15:42,dose,", ",2026-05-06 08:15:50,rest,"] * 2, 2),
        (["1,2026-05-06,dose,", "2,2026-05-06,rest,"] * 2, 2),
    ],
)
def test_a_line_written_twice_is_not_a_thing_said_twice(plain_memory, save, rows, added):
    assert plain_memory.ingest(save("a.csv", table("id,at,text,room", *rows))).added == added


def test_undated_rows_of_different_people_are_different(plain_memory, save):
    for day, name in enumerate(("Iris", "Noor", "Iris"), 1):
        path = save(f"{day}.csv", table("speaker,text", f"{name},Count me in"))
        os.utime(path, (day * 86_400,) * 2)
        plain_memory.ingest(path)
    assert [record.speaker for record in plain_memory.records()] == ["Iris", "Noor"]


def test_conversations_without_ids_are_told_apart_by_their_time(plain_memory, save):
    for day in (1, 2):
        chat = {"created": f"2026-05-0{day}", "messages": [{"role": "user", "content": "Good morning"}]}
        assert plain_memory.ingest(save(f"{day}.json", chat)).added == 1
    assert plain_memory.ingest(save("unnamed.json", [chatgpt("", "Hello")])).added == 1
    assert plain_memory.ingest(save("copy.json", [chatgpt("", "Hello")])).added == 0


def test_tool_calls_that_share_an_id_are_all_kept_in_their_scope(plain_memory, save):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "sh", "arguments": '{"command": "make"}'}}]}
    plain_memory.ingest(save("a.json", [{"role": "user", "content": "Build", "scope": "iris"}, call, call]))
    assert [(one.text, one.scope) for one in plain_memory.records(kind="message")][1:] == [("Ran: make", "iris")] * 2


@pytest.mark.parametrize("at", [None, "2026-05-06"])
def test_repeats_from_another_packages_reader_are_kept(plain_memory, save, monkeypatch, at):
    reader = Reader("words", lambda _: True, lambda file: ({"text": word, "at": at} for word in file.head.split()))
    monkeypatch.setattr(detect, "_plugins", lambda: ((reader,), ()))
    assert [plain_memory.ingest(save(name, "on off on")).added for name in ("a.w", "b.w")] == [3, 0]


def test_names_and_values_that_look_missing_are_kept(plain_memory, save):
    path = save("a.csv", table("speaker,channel,text,allergy", "Na,nan,one,none", "Null,NA,two,", "NaN,NULL,three,"))
    plain_memory.ingest(path)
    assert [(one.speaker, one.session, one.meta) for one in plain_memory.records()] == [
        ("Na", "nan", {"allergy": "none"}),
        ("Null", "NA", {}),
        (None, None, {}),
    ]


def test_a_source_kind_or_ttl_that_is_not_ours_goes_to_meta(plain_memory, save):
    foreign = {"Source": "SMS", "kind": {"a": 1}, "ttl": "long"}
    rows = [{"role": "user", "text": "a", **foreign}, {"text": "b", "Source": "Tool", "kind": "doc", "ttl": "900d"}]
    plain_memory.ingest(save("a.jsonl", [*rows, {"role": "system", "text": "noise", "source": "web"}]))
    theirs, ours = plain_memory.records()
    assert (theirs.source, theirs.kind, theirs.expires_at, theirs.meta) == ("operator", "message", None, foreign)
    assert (ours.source, ours.kind, (ours.expires_at - ours.at).days, ours.meta) == ("tool", "doc", 900, {})


def test_a_mem0_memory_expires_at_the_end_of_its_day(plain_memory, save):
    days = {"a": "2026-02-10", "b": "2020-01-01", "c": "some day"}
    rows = [{"id": n, "memory": n, "created_at": "2026-02-01T09:00Z", "expiration_date": days[n]} for n in days]
    result = plain_memory.ingest(save("a.json", rows))
    a, b, c = plain_memory.records()
    assert (a.expires_at, b.expires_at.date(), c.expires_at) == (datetime(2026, 2, 11, tzinfo=UTC), b.at.date(), None)
    assert any("will not expire" in note for note in result.notes)


@pytest.mark.parametrize("day", ["2026-05-06", ""])
def test_a_corrected_row_supersedes_the_wrong_one_even_back_again(memory, save, day):
    for heat in (900, 1200, 1100, 900, 1200):
        path = save("a.csv", table("id,date,speaker,text", f"7,{day},Iris,Fire it at {heat}"))
        assert memory.ingest(path, wait=False, dry_run=True).skipped == 0
        memory.ingest(path, wait=False)
        assert current(memory) == [f"Fire it at {heat}"]
    assert len(list(memory.records())) == 3


def test_among_unchanged_rows_any_edit_is_a_correction(plain_memory, save):
    for last in ("3,2026-05-08,Iris,Yes", "3,2026-05-09,Noor,No"):
        plain_memory.ingest(save("a.csv", table("id,date,speaker,text", "1,2026-05-06,Iris,Yes", last)))
    assert current(plain_memory) == ["No", "Yes"]


def test_a_row_may_be_corrected_to_what_another_says(plain_memory, save):
    for first in ("Yes", "No"):
        plain_memory.ingest(save("a.csv", table("id,date,text", f"1,2026-05-06,{first}", "2,2026-05-06,Yes")))
    assert current(plain_memory) == ["No", "Yes"]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        pytest.param("b.csv", ["1,2026-05-06,Sold 9 jugs", "2,2026-05-06,Sold 8 cups"], id="another file"),
        pytest.param("a.csv", ["1,2026-06-06,Sold 9 jugs", "2,2026-06-06,Sold 8 cups"], id="the next month"),
        pytest.param("a.csv", ["1,2026-05-06,Opened", "2,2026-05-06,Sold 4 jugs"], id="a row inserted"),
        pytest.param("a.csv", ["1,2026-05-06,Sold 5 cups"], id="a row removed"),
        pytest.param("a.csv", ["1,2026-05-06,Sold 1 pot", "1,2026-05-06,Sold 2 pots"], id="ids not unique"),
    ],
)
def test_rows_that_are_only_numbered_alike_replace_nothing(plain_memory, save, name, rows):
    plain_memory.ingest(save("a.csv", table("id,date,text", "1,2026-05-06,Sold 4 jugs", "2,2026-05-06,Sold 5 cups")))
    for more in ([], ["9,2026-07-01,Closed"]):
        plain_memory.ingest(save(name, table("id,date,text", *rows, *more)))
        assert {record.state for record in plain_memory.records()} == {"current"}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_the_latest_update_of_a_mem0_memory_holds_in_any_order(memory, save, order):
    towns = ("Leith", "Oban", "Wick")
    for n in order:
        row = {"id": "m1", "user_id": "iris", "created_at": "2026-01-01", "updated_at": f"2026-0{n + 1}-05"}
        other = row | {"user_id": "noor", "memory": "Lives in Ayr"}
        memory.ingest(save(f"{n}.json", [row | {"memory": f"Lives in {towns[n]}"}, other]), wait=False)
    assert current(memory) == ["Lives in Ayr", "Lives in Wick"]
