"""Text comes out right however it was saved, and what cannot be read is told. The sentences are invented."""

import json
import subprocess
import sys

import pytest
from ingest.histories import claude, said

POLISH, JAPANESE, FRENCH = "Proszę upiec chleb w środę", "パンは水曜日に焼きます", "La pâte lève et c’est “prêt” à midi"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((POLISH, "cp1250"), (JAPANESE, "shift_jis"), (FRENCH, "cp1252"), ("Испеките хлеб в среду", "cp1251")),
        *((JAPANESE + "上", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_a_file_is_read_in_its_own_encoding(plain_memory, save, text, encoding):
    result = plain_memory.ingest(save("a.csv", f"speaker,text\nAda,{text}\n".encode(encoding)))
    assert said(plain_memory) == [("agent", text)]
    assert any("a guess" in note for note in result.notes) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    "text", ["+ZeVnLIqe- and +AGEAYgBj-", "~{<:Ky2;S{#~}", "\x1b[1mbold", '<meta charset="gbk"> é']
)
def test_utf_8_that_looks_like_something_else_is_kept(plain_memory, save, text):
    plain_memory.ingest(save("a.txt", text))
    assert said(plain_memory) == [("external", text)]


@pytest.mark.parametrize(("text", "encoding"), [(JAPANESE, "utf-8"), (FRENCH, "cp1252")])
def test_megabytes_of_ascii_do_not_decide(plain_memory, save, text, encoding):
    padding = (" " * 1000 + "\n") * 3000
    plain_memory.ingest(save("a.jsonl", f'{{"text": "first"}}\n{padding}{{"text": "{text}"}}\n'.encode(encoding)))
    assert [words for _, words in said(plain_memory)] == ["first", text]


def test_past_the_part_that_is_examined_utf_8_is_right_and_anything_else_is_told(plain_memory, save):
    start = b'{"text": "first"}\n{"text": "next"}\n' + (b" " * 1000 + b"\n") * 5000
    path = save("a.jsonl", start + '{"text": "pâte"}\n'.encode() + '{"text": "café"}\n'.encode("cp1252"))
    result = plain_memory.ingest(path, wait=False)
    assert [words for _, words in said(plain_memory)] == ["first", "next", "pâte", "caf\ufffd"]
    assert [note.split(": ")[0] for note in result.notes] == [f"{path}:5004"]


@pytest.mark.parametrize("word", ["cream", "crème"])
def test_the_run_of_nuls_that_a_crash_leaves_spoils_no_line(plain_memory, save, word):
    one, two = (json.dumps(claude(n, "user", f"{word} {n}"), ensure_ascii=False).encode() + b"\n" for n in "12")
    assert plain_memory.ingest(save("a.jsonl", one + bytes(4096) + two), wait=False).problems == []
    assert [text for _, text in said(plain_memory)] == [f"{word} 1", f"{word} 2"]


def test_a_torn_character_in_a_transcript_is_told_and_spoils_no_other_line(plain_memory, save):
    one, two, three = (json.dumps(claude(n, "user", f"crème {n}"), ensure_ascii=False).encode() + b"\n" for n in "123")
    path = save("a.jsonl", one + two.replace(b"\xa8", b"") + three)
    result = plain_memory.ingest(path, wait=False)
    assert [text for _, text in said(plain_memory)] == ["crème 1", "cr\ufffdme 2", "crème 3"]
    assert [note.split(": ")[0] for note in result.notes] == [f"{path}:2"]


def test_standard_input_is_decoded_like_a_file(plain_memory, db):
    for text, encoding in ((JAPANESE, "shift_jis"), (FRENCH, "utf-16")):
        command = [sys.executable, "-m", "erstwhile", "remember", "-", "--no-wait", "--db", db]
        subprocess.run(command, input=f"{text}\r\n".encode(encoding), check=True, capture_output=True)
    assert [text for _, text in said(plain_memory)] == [JAPANESE, FRENCH]
