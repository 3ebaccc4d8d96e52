"""A source that is edited, moved or read in another way leaves the right records current, and no others."""

import os
import subprocess
from dataclasses import replace

import pytest
from ingest.test_format_1 import migrated
from ingest.test_rows import current, table

from erstwhile import Memory
from erstwhile.ingest import format_1, spool
from erstwhile.types import present
from erstwhile.upkeep import captured

HEADER = "id,date,speaker,text"


def in_order(db, settings, order):
    return Memory(db, settings=replace(settings, date_order=order))


@pytest.mark.parametrize("ref", ["", "8"])
@pytest.mark.parametrize("format_1_first", [False, True])
def test_the_other_order_of_day_and_month_adds_and_revives_nothing(db, no_models, save, ref, format_1_first):
    def rows(day, *more):
        return table(HEADER, f"{ref},{day},Iris,Glaze order", f"{ref and 9},{day},Noor,Sick leave", *more)

    with in_order(db, no_models, "dmy") as memory:
        memory.ingest(save("a.csv", rows("2026-06-05" if format_1_first else "05/06/2026")), shared=format_1_first)
        if format_1_first:
            migrated(memory)
        memory.forget(*[one.id for one in memory.records() if one.speaker == "Noor"])
    with in_order(db, no_models, "mdy") as memory:
        assert memory.ingest(save("a.csv", rows("05/06/2026", ",07/06/2026,Iris,Kiln"))).added == 1
        assert current(memory) == ["Glaze order", "Kiln"]
        memory.ingest(save("a.csv", rows("05/06/2026")), scope="elsewhere")
        assert "Sick leave" not in current(memory)


def test_the_same_words_on_the_mirrored_date_are_another_row(db, no_models, save):
    with in_order(db, no_models, "mdy") as memory:
        memory.ingest(save("june.csv", table(HEADER, ",06/05/2026,Iris,Swept")), shared=True)
        migrated(memory)
        assert memory.ingest(save("may.csv", table(HEADER, ",05/01/2026,Iris,Hm", ",05/06/2026,Iris,Swept"))).added == 2
        memory.forget(*[one.id for one in memory.records() if one.text == "Hm"])
        assert memory.ingest(save("january.csv", table(HEADER, ",01/05/2026,Iris,Hm"))).added == 1


@pytest.mark.parametrize("ref", ["", "4"])
@pytest.mark.parametrize("from_root", [False, True])
def test_a_row_is_followed_there_and_back(memory, save, ref, from_root):
    for step, cone in enumerate((6, 9, 6, 6, 10, 9, 6)):
        path = save("a.csv", table(HEADER, f"{ref},2026-05-06 08:15,Iris,Fire to cone {cone}"))
        memory.ingest(path, shared=from_root and not step, wait=False)
        if from_root and not step:
            migrated(memory)
        assert current(memory) == [f"Fire to cone {cone}"]


def test_a_corrected_speaker_or_date_replaces_the_row(plain_memory, save):
    for day, name in (("2026-05-06", "Iris"), ("2026-05-06", "Noor"), ("2026-05-02", "Noor"), ("2026-05-06", "Iris")):
        plain_memory.ingest(save("a.csv", table(HEADER, f"1,{day},{name},Broke a jug")))
        standing = [(str(one.at.date()), one.speaker) for one in plain_memory.records() if one.state == "current"]
        assert standing == [(day, name)]


def test_the_same_rows_in_the_next_month_replace_nothing(plain_memory, save):
    for month in (5, 6):
        plain_memory.ingest(
            save("a.csv", table(HEADER, f"1,2026-0{month}-01,Iris,Rent", f"2,2026-0{month}-02,Iris,Gas"))
        )
    assert current(plain_memory) == ["Gas", "Gas", "Rent", "Rent"]


def test_a_conversation_whose_opening_is_corrected_stands_once(plain_memory, save):
    def chat(*texts):
        turns = [{"id": n, "role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        plain_memory.ingest(save("a.json", turns))
        return current(plain_memory)

    for first in ("Order six bags", "Cancel that", "Order six bags"):
        assert chat(first, "Noted", "Thanks") == sorted([first, "Noted", "Thanks"])
    assert len(chat("Who is in today", "Noor is", "Thanks")) == 6


def test_the_memory_servers_file_is_a_state(memory, save):
    def state(*observations, name="Iris", tail=()):
        entity = {"type": "entity", "name": name, "entityType": "person", "observations": observations}
        memory.ingest(save("memory.jsonl", [entity, *tail]), wait=False)
        return [text.partition(": ")[2] for text in current(memory)]

    state("left-handed", "in Oban")
    migrated(memory)
    for observations in (["in Wick", "left-handed"], ["in Oban"], ["in Wick"], ["in Oban"], ["in Oban", "tall"]):
        assert state(*observations) == observations
    assert state("tall", tail=[{"type": "entity"}]) == ["in Oban", "tall"]
    assert state("short", name="Noor") == ["in Oban", "tall", "short"]


@pytest.mark.parametrize(
    ("texts", "ended"),
    [
        pytest.param(["Sold 1 jug", "Sold 2 jugs", "Sold 3 jugs", "Sold 7 jugs", "Shut"], ["Sold 4 jugs"], id="edited"),
        pytest.param(["Sold 1 jug", "Sold 2 jugs", "Sold 3 jugs", "Went home"], [], id="another row"),
        pytest.param(["Sold 1 jug", "Sold 3 jugs", "Sold 4 jugs"], [], id="removed"),
        pytest.param(["Sold 3 jugs", "Sold 4 jugs", "Sold 5 jugs", "Sold 6 jugs"], [], id="a moving window"),
        pytest.param(["Sold 5 jugs", "Sold 6 jugs", "Sold 7 jugs", "Sold 8 jugs"], [], id="rotated"),
    ],
)
def test_without_ids_only_an_edit_in_place_ends_a_row(plain_memory, save, texts, ended):
    for version in (["Sold 1 jug", "Sold 2 jugs", "Sold 3 jugs", "Sold 4 jugs"], texts):
        plain_memory.ingest(save("a.csv", table(HEADER, *(f",2026-05-06,Iris,{text}" for text in version))))
    assert [one.text for one in plain_memory.records() if one.state != "current"] == ended


@pytest.mark.parametrize(
    ("name", "as_stored", "as_written"),
    [
        ("a.md", "# Tags\nWrite `", "# Tags\nWrite `<private>` first"),
        ("a.md", "Between ` ` it hides", "Between `<private>` and `</private>` it hides"),
        ("a.md", "My knee", "My knee\n<private>hurts"),
        ("a.csv", table(HEADER, ",2026-05-06,Iris,Dizzy"), table(HEADER, *[",2026-05-06,Iris,Dizzy"] * 3)),
    ],
)
def test_what_format_1_read_otherwise_stays_forgotten(plain_memory, save, name, as_stored, as_written):
    plain_memory.ingest(save(name, as_stored), shared=True)
    plain_memory.forget(*[one.id for one in plain_memory.records()])
    assert plain_memory.ingest(path := save(name, as_written)).added == 0
    assert plain_memory.ingest(path, revive=True).added > 0


def test_a_section_forgotten_before_its_secret_was_masked_stays_forgotten(plain_memory, save, monkeypatch):
    path = save("a.md", "# Till\nThe password is Marl$71kiln")
    with monkeypatch.context() as patch:
        for module in ("ingest.readers.documents", "language.fields"):
            patch.setattr(f"erstwhile.{module}.mask", str)
        plain_memory.ingest(path, shared=True)
    (record,) = plain_memory.records()
    assert "Marl" in record.text
    plain_memory.forget(record.id)
    os.utime(path, (86_400, 86_400))
    assert plain_memory.ingest(path).added == 0


def test_instructions_end_at_the_place_that_a_repository_has_left(db, plain_memory, save):
    def start(folder):
        spool.put(spool.folder(db), spool.Event("start", present(), str(present()), str(folder)))
        captured.settle(plain_memory.engine)
        return [text.split("\n")[-1] for text in current(plain_memory)]

    first = save("mill/AGENTS.md", "# A\nRye first\n# B\nShut at six").parent
    (first / "src").mkdir()
    subprocess.run(["git", "init", first], check=True, capture_output=True)
    assert start(first) == ["Rye first", "Shut at six"]
    second = first.rename(first.with_name("barn"))
    assert start(second / "src") == ["Rye first", "Shut at six"]
    second.rename(first)
    assert start(first) == ["Rye first", "Shut at six"]
    (first.rename(second) / "AGENTS.md").write_text("# A\nRye first\n# B\nShut at five")
    assert start(second) == ["Rye first", "Shut at five"]
    third = second.rename(first.with_name("loft"))
    (third / "AGENTS.md").unlink()
    assert start(third) == []


def test_only_old_imports_that_are_not_for_every_project_count_as_in_the_root(plain_memory, save, monkeypatch):
    own = save("home/.claude/CLAUDE.md", "Be brief")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(own.parent))
    plain_memory.remember("Said directly")
    for path in (own, save("diary.md", "# A\none\n# B\ntwo"), save("a.json", [{"text": "three"}])):
        plain_memory.ingest(path, shared=True)
    assert format_1.count_in_root(plain_memory.engine.store) == 0
    migrated(plain_memory)
    plain_memory.ingest(save("rules.md", "For all"), shared=True)
    assert format_1.count_in_root(plain_memory.engine.store) == 3
