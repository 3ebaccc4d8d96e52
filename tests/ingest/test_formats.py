"""Each format gives the right records, however the file was saved or damaged."""

import json
import random
import zipfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from ingest.histories import FORMATS, chatgpt, claude, said

from erstwhile import ErstwhileError
from erstwhile.ingest import detect, files, json_items

SAMPLES = Path(__file__).parents[3] / "shared" / "transcripts"


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_known_by_its_content_and_again_when_renamed(plain_memory, save, name):
    content, expected = FORMATS[name]
    path = save(name, content)
    assert plain_memory.ingest(path).problems == []
    assert said(plain_memory) == expected
    again = plain_memory.ingest(save("renamed.txt", path.read_bytes()))
    assert (again.added, again.unchanged) == (0, len(expected))


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the sample transcripts in ../shared")
def test_public_samples_give_their_expected_counts(plain_memory):
    for name, expected in json.loads((SAMPLES / "expected.json").read_text()).items():
        scope = Path(name).with_suffix("").as_posix().replace("/", "-")
        assert plain_memory.ingest(SAMPLES / name, scope=scope).problems == []
        turns = said(plain_memory, scope=scope)
        counts = Counter(source for source, _ in turns)
        assert (counts["operator"], counts["agent"]) == (expected["human"], expected["assistant"]), name
        assert not expected["phrase"] or any(expected["phrase"] in text for s, text in turns if s == "operator")


def test_a_turn_keeps_its_time_session_origin_and_project(plain_memory, save):
    path = save("a.jsonl", [claude("1", "user", "hello", gitBranch="main")])
    plain_memory.ingest(path)
    (record,) = plain_memory.records()
    assert (record.at, record.session, record.speaker) == (datetime(2026, 3, 4, 10, tzinfo=UTC), "s1", "user")
    assert (record.origin, record.scope[:7], record.meta) == (f"{path}:1", "bakery-", {"branch": "main"})


def test_own_lines_carry_every_field_and_bad_rows_are_named(plain_memory, save):
    path = save(
        "own.jsonl",
        '{"id": 1, "text": "flour is 4", "at": 1772618400000, "scope": "a", "meta": {"password": "plum"}}\n'
        '{"text": "half\n\n{"text": " "}\n{"text": "x", "scope": "a/"}\n{"text": "x", "at": "soon"}\n[1]\n'
        '{"id": 2, "text": "flour is 5\\u0000\\ud800", "scope": "a", "supersedes": "1"}',
    )
    result = plain_memory.ingest(path, scope="shop")
    assert (result.added, result.skipped, result.failed) == (2, 5, 0)
    assert sorted(problem.split(": ")[0] for problem in result.problems) == [f"{path}:{n}" for n in (2, 4, 5, 6, 7)]
    old, new = sorted(plain_memory.records(), key=lambda record: record.ref)
    assert (old.scope, old.superseded_by, old.meta) == ("shop/a", new.id, {"password": "[secret]"})
    assert new.text == "flour is 5 \ufffd"


CLEAN = 'at,speaker,text\n2026-03-04T10:00:00Z,Zoé,"Crème, “brûlée”\nplease"\n2026-03-25T11:00:00Z,Al,No\n'


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")),
        CLEAN.replace("\n", "\r\n"),
        f"```csv\n{CLEAN}```\n",
        "Chat log\n\n" + CLEAN.replace("at,speaker,text", "Timestamp,AUTHOR, Message").replace("\n2026", "\n,,\n2026"),
        'sep=;\nDate;Time;From;Body\n03/04/2026;10:00;Zoé;"Crème, “brûlée”\nplease"\n03/25/2026;11:00 AM;Al;No\n',
        'text\tspeaker\tat\n"Crème, “brûlée”\nplease"\tZoé\t1772618400\nNo\tAl\t1774436400000\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(plain_memory, save, content):
    assert plain_memory.ingest(save("chat.csv", content)).problems == []
    assert [(r.at.strftime("%m-%d %H"), r.speaker, r.text) for r in plain_memory.records()] == [
        ("03-04 10", "Zoé", "Crème, “brûlée”\nplease"),
        ("03-25 11", "Al", "No"),
    ]


def test_an_unclosed_quote_costs_one_row_and_a_guessed_date_is_noted(plain_memory, save):
    path = save("chat.csv", 'at,text\n03/04/2026,"oops\n04/04/2026,fine\n05/04/2026,"a, b"\n06/04/2026,c, d\n')
    result = plain_memory.ingest(path)
    assert [text for _, text in said(plain_memory)] == ["fine", "a, b"]
    assert [problem.split(": ")[0] for problem in result.problems] == [f"{path}:2", f"{path}:5"]
    assert any("ERSTWHILE_DATE_ORDER" in note for note in result.notes)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"colour": "red"}', "unknown format"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\1\2\3\4\5" * 9, "not text"),
        (json.dumps([{**chatgpt("c", "hi"), "chat_messages": []}]), "ambiguous"),
        (json.dumps(claude("1", "user", [{"type": "speech", "words": "hi"}])), "gave no messages"),
        ("[" * 200_000, "nested too deeply"),
        ('{"a":' * 200_000, "nested too deeply"),
        ('[{"text": ""}]', "none of its rows"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_named_file_that_gives_nothing_fails_with_the_reason(plain_memory, save, content, reason):
    result = plain_memory.ingest(save("file.json", content))
    assert result.failed == 1
    assert reason in " ".join(result.problems)


def test_in_a_folder_unrelated_and_idle_files_are_only_noted(plain_memory, save):
    save("package.json", {"name": "x"})
    save("idle.jsonl", [{"type": "mode", "sessionId": "s"}])
    save("s/tool-results/1.txt", "noise")
    result = plain_memory.ingest(save("empty.jsonl", "").parent, wait=False)
    assert (result.added, result.problems, len(result.notes)) == (0, [], 3)
    with pytest.raises(ErstwhileError, match="nowhere"):
        plain_memory.ingest("/nowhere")


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_large_value_streams_and_a_cut_keeps_what_came_before(plain_memory, save, monkeypatch, wrapped):
    monkeypatch.setattr(json_items, "_CHUNK", 7)
    monkeypatch.setattr(json_items, "_SMALL_WRAPPER", 50)
    chats = [chatgpt(f"c{n}", f"question {n} é\n") for n in range(9)]
    whole = json.dumps({"n": 12345, "conversations": chats} if wrapped else chats, indent=1)
    result = plain_memory.ingest(save("conversations.json", whole[:-40]))
    assert (result.added, result.failed) == (8, 1)
    assert f"line {whole[:-40].count(chr(10)) + 1}:" in result.problems[0]
    assert plain_memory.ingest(save("conversations.json", whole)).added == 1


@pytest.mark.parametrize("length", [1, 70_000])
@pytest.mark.parametrize(
    "opening", ['{"id": "s", "results": [\n', '{"id": "s",\n "messages": [', '{"id": "s", "data": [\n  ']
)
def test_a_wrapped_list_with_one_object_on_each_line_is_one_value(plain_memory, save, opening, length):
    texts = ["rye " * length + "loaf", "spelt", "oats"]
    whole = opening + ",\n".join(json.dumps({"text": text}) for text in texts) + "\n]}\n"
    cut = plain_memory.ingest(save("a.json", whole[:-8]), wait=False)
    assert (cut.added, cut.failed, len(cut.problems)) == (2, 1, 1)
    assert plain_memory.ingest(save("a.json", whole), wait=False).problems == []
    assert {(record.session, record.text) for record in plain_memory.records()} == {("s", text) for text in texts}


@pytest.mark.parametrize("first", ['{"messages": [', '{"messages": [{"text": "ha', '{"messages": [{"text": "half"}'])
def test_lines_under_a_first_line_that_breaks_off_inside_a_list_are_still_lines(plain_memory, save, first):
    path = save("a.jsonl", first + '\n{"text": "a loaf of rye"}\n{"text": "a loaf of spelt"}\n')
    result = plain_memory.ingest(path, wait=False)
    assert (result.added, [problem.split(": ")[0] for problem in result.problems]) == (2, [f"{path}:1"])


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_split_export_is_read_from_its_zip_and_nothing_is_unpacked(plain_memory, save):
    parts = {f"../conversations-00{n}.json": json.dumps([chatgpt(f"c{n}", f"part {n}")]) for n in range(2)}
    feedback = json.dumps([{"id": "1", "conversation_id": "c0", "content": "{}"}])
    path = zipped(save("export.zip", b""), parts | {"message_feedback.json": feedback})
    assert plain_memory.ingest(path).problems == []
    assert said(plain_memory, scope="chatgpt") == [("operator", "part 0"), ("operator", "part 1")]
    assert not list(path.parents[1].rglob("*.json"))


def test_zips_past_a_limit_are_refused(plain_memory, save, monkeypatch):
    monkeypatch.setattr(files, "RATIO_FROM", 1 << 20)
    path = zipped(save("large.zip", b""), {"a.json": " " * (4 << 20)})
    assert "past the limit" in plain_memory.ingest(path).problems[0]
    for name in "abc":
        path = zipped(save(f"{name}.zip", b""), {"inner.zip": path.read_bytes()})
    assert "nested deeper" in plain_memory.ingest(path).problems[0]


def test_another_package_can_add_a_reader(plain_memory, save, monkeypatch):
    save("diary-1.dist-info/METADATA", "Name: diary\nVersion: 1\n")
    save("diary-1.dist-info/entry_points.txt", "[erstwhile.readers]\ndiary = diary_reader:READER\nbad = absent:X\n")
    module = save(
        "diary_reader.py",
        "from erstwhile.ingest.reader import Reader\n"
        "READER = Reader('diary', lambda f: f.head.startswith('DIARY'), lambda f: iter([{'text': f.head[6:]}]))\n",
    )
    monkeypatch.syspath_prepend(module.parent)
    monkeypatch.setattr(detect, "_plugins", detect._plugins.__wrapped__)
    assert [plain_memory.ingest(save(name, "DIARY rain")).added for name in ("a.dia", "b.dia")] == [1, 0]
    assert "'bad' could not be loaded" in plain_memory.ingest(save("c.dia", "other")).problems[0]


JUNK = [None, True, -1, 1e308, "", "\ud800", "user", [], [None], [[]], {}, {"type": []}, [{"text": {}}]]


def mutated(value, chance):
    if chance.random() < 0.06:
        return chance.choice(JUNK)
    if isinstance(value, dict):
        return {name: mutated(item, chance) for name, item in value.items() if chance.random() > 0.03}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", FORMATS)
def test_damage_is_reported_and_never_raises(plain_memory, save, name):
    chance, content = random.Random(name), FORMATS[name][0]
    clean = save(name, content).read_bytes()
    for attempt in range(60):
        if isinstance(content, str) or attempt % 4 == 0:
            at = chance.randrange(len(clean))
            damaged = clean[:at] + chance.randbytes(2) + clean[at + chance.randrange(40) :]
        else:
            damaged = [mutated(item, chance) for item in content] if name.endswith("l") else mutated(content, chance)
        result = plain_memory.ingest(save(f"{attempt}-{name}", damaged), wait=False, dry_run=attempt % 10 > 0)
        assert result.added or result.unchanged or result.problems or result.notes


def test_a_file_may_count_small_numbers_from_1970(memory, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(
        '{"text": "a first line", "at": 1}\n{"text": "a little later", "at": 90}\n'
    )
    memory.ingest(path, wait=False)
    assert [record.at.timestamp() for record in memory.records()] == [1, 90]
