"""Stores and exports that a release wrote keep working. tests/data/make_release.py made them."""

import hashlib
import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from promises.released import DATA, IMPORTS, MODIFIED, ORIGINAL, Release, lay_out, original_folder

from erstwhile import ErstwhileError, Memory
from erstwhile.index import rebuild
from erstwhile.models.catalogue import ENGLISH_ENCODER, WEIGHTS, Source
from erstwhile.models.fetch import fetch
from erstwhile.server.app import create_app
from erstwhile.settings import DEFAULT_ENCODER, Settings
from erstwhile.store import migrations, state, tombstones
from erstwhile.store.sqlite import pool
from erstwhile.upkeep.copying import backup
from erstwhile.upkeep.doctor import doctor
from erstwhile.upkeep.restoring import restore

KEPT_THEN = ("Summer(2024)!", "S3cr3tPw9")
"""Passwords that release 0.1.0 did not mask."""
MASKED_THEN = "abc123XYZ789"
"""A pagination token that it did."""
DROPPED_FROM = "same-ids.csv"
"""Two people in it say the same words under one id, and that release kept only the first."""


@pytest.fixture(params=sorted(folder.name for folder in DATA.glob("format-*/")))
def release(request, location):
    return Release(DATA / request.param / ("postgres" if "://" in location else "sqlite"), location)


@pytest.fixture
def old(release):
    """The released store, opened by today's code."""
    release.install()
    with Memory(release.location) as memory:
        yield memory


@pytest.fixture
def export(release, tmp_path):
    (path := tmp_path / "export.jsonl").write_bytes(release.read("export.jsonl"))
    return path


def test_the_schema_of_format_1_is_as_released():
    files = sorted((migrations.SCHEMA / "1").iterdir())
    text = "".join(file.name + file.read_text("utf-8") for file in files)
    assert (
        hashlib.sha256(text.encode()).hexdigest() == "8c62aebf0cc9e4a479b9a1236e0146898a66e66fb479e329cb8f6559c357370a"
    )


def test_it_opens_whole(release, old):
    assert release.differences(old) == []
    assert [entry.question for entry in old.trace.queries()] == release.returned["log"]
    for question, scope, id in release.returned["recalls"]:
        assert old.recall(question, scope=scope).hits[0].id == id, question


def test_doctor_finds_no_damage_before_or_after_new_writes(release):
    release.install()
    assert [finding for finding in doctor(release.location).findings if finding.status == "damage"] == []
    with Memory(release.location) as memory:
        assert release.differences(memory) == []
        added = memory.remember("The new apprentice is called Wilhelmina.", scope="ada/bakery")
        assert memory.recall("Who is the apprentice?").hits[0].id == added.id
        assert memory.forget(search="Harlow").records == 1
    assert not doctor(release.location).damaged


def test_its_server_token_keeps_its_limits(release, old):
    headers = {"Authorization": f"Bearer {release.returned['token']}"}
    client = TestClient(create_app(old, token="an invented token"), base_url="http://127.0.0.1", headers=headers)
    ids = {record["scope"]: id for id, record in release.returned["snapshot"]["records"].items()}
    assert client.get(f"/api/records/{ids['ada/garden']}").status_code == 200
    assert client.get(f"/api/records/{ids['ada/bakery']}").status_code == 404
    assert client.post("/api/records", json={"text": "Sow the beans."}).status_code == 403


def import_again(release, memory, folder, imports=IMPORTS):
    """The files still hold the rows that were forgotten, so this also shows that those stay out."""
    whole = [(name, scope) for name, scope in imports if name != DROPPED_FROM]
    results = {(name, scope): memory.ingest(folder / name, scope=scope) for name, scope in whole}
    wrong = [f"{file}: {result}" for file, result in results.items() if result.added or result.failed]
    assert not wrong, "\n".join(wrong)
    for path, then, now in release.differences(memory):  # a tool call gains its fields, and nothing else changes
        assert (path[-1], memory.get(path[1]).source) == ("meta", "tool")
        assert then.items() < now.items()


def test_importing_a_file_again_brings_in_only_the_row_that_the_release_dropped(old, tmp_path):
    before = {record.id for record in old.records()}
    old.ingest(lay_out(tmp_path / "copies", MODIFIED) / DROPPED_FROM)
    assert [(one.speaker, one.text) for one in old.records() if one.id not in before] == [
        ("Dov", "Thanks from the van.")
    ]


@pytest.mark.skipif(ORIGINAL.resolve() != ORIGINAL, reason="the files cannot have their original path here")
@pytest.mark.parametrize("modified", [MODIFIED, MODIFIED + 1_000_000], ids=["untouched", "touched"])
def test_importing_the_same_files_adds_nothing(release, old, modified):
    with original_folder(modified) as folder:
        import_again(release, old, folder)


def test_a_transcript_is_read_again_for_the_fields_of_its_calls(release, old):
    before = {record.id: record.text for record in old.records()}
    with original_folder() as folder:
        old.ingest(folder / "claude-code.jsonl", wait=False)
    assert {record.id: record.text for record in old.records()} == before
    calls = [record for record in old.records(session="receipts") if record.source == "tool"]
    assert {"command", "files"} <= {name for call in calls for name in call.meta}


def test_importing_copies_of_the_files_adds_nothing(release, old, tmp_path):
    outside_repositories = [(name, scope) for name, scope in IMPORTS if not name.startswith("till/")]
    import_again(release, old, lay_out(tmp_path / "copies", MODIFIED + 1_000_000), outside_repositories)


def test_what_was_forgotten_stays_out(release, old, tmp_path):
    folder = lay_out(tmp_path / "copies", MODIFIED)
    (folder / "by-hand.jsonl").write_text(json.dumps(release.returned["forgotten"]), encoding="utf-8")
    for name, scope in [*IMPORTS, ("by-hand.jsonl", None)]:
        old.ingest(folder / name, scope=scope)
    assert [record.text for record in old.records() if "marzipan" in record.text] == []


def test_repeating_a_remember_adds_nothing_unless_it_is_masked_differently_now(release, old):
    for id, arguments in release.returned["remembered"]:
        if not any(text in arguments["text"] for text in (*KEPT_THEN, MASKED_THEN)):
            assert old.remember(**arguments).id == id, arguments
    assert release.differences(old) == []


def test_repeating_a_fact_adds_nothing(release, old):
    for arguments in release.returned["facts"]:
        old.facts.set(**arguments)
    assert release.differences(old) == []


def test_its_export_adds_nothing_to_it(release, old, export):
    result = old.ingest(export)
    assert (result.added, result.problems) == (0, [])
    assert release.differences(old) == []


def test_its_export_goes_whole_into_a_new_store(release, export, tmp_path):
    records = release.returned["snapshot"]["records"]
    with Memory(release.location) as memory:
        result = memory.ingest(export)
        assert (result.added, result.problems) == (len(records), [])
        # An import masks, and a record whose text that changes gets a new id.
        remasked = {id for id, record in records.items() if any(text in record["text"] for text in KEPT_THEN)}
        remasked |= {record.id for record in memory.records() if record.id not in records and "[secret]" in record.text}
        assert [(path, *rest) for path, *rest in release.differences(memory) if path[1] not in remasked] == []
        assert memory.remember_many([release.returned["forgotten"]]).added == 0


def test_a_store_made_from_its_export_knows_its_files_too(release, export, tmp_path):
    folder = lay_out(tmp_path / "copies", MODIFIED)
    with Memory(release.location) as memory, Memory(tmp_path / "next.db") as following:
        memory.ingest(export)
        following.ingest(memory.export(tmp_path / "again.jsonl").path)
        assert [one.ingest(folder / "times.csv").added for one in (memory, following)] == [0, 0]


@pytest.fixture
def old_file(db):
    Release(DATA / "format-1" / "sqlite", db).install()
    return Path(db)


def test_backing_up_a_file_leaves_it_and_the_backup_in_their_format(old_file, tmp_path):
    before = old_file.read_bytes()
    saved = Path(backup(old_file, tmp_path / "saved.db").target).read_bytes()
    assert old_file.read_bytes() == before and saved[60:64] == before[60:64] == (1).to_bytes(4)
    assert restore(tmp_path / "saved.db", tmp_path / "new.db").records == 156


def test_a_damaged_file_is_not_migrated_and_is_salvaged_with_its_tombstones(old_file):
    data = bytearray(old_file.read_bytes())
    page = data.index(b"Harlow Mill") // 8192
    data[page * 8192 : (page + 1) * 8192] = bytes(8192)
    old_file.write_bytes(data)
    saved = doctor(old_file, repair=True).salvaged
    assert old_file.read_bytes() == data and set(saved.broken_tables) <= {"records"}
    with Memory(saved.path) as memory:
        assert len(list(memory.records())) > 100 and tombstones.exist(memory.engine.store)


def test_a_read_only_file_is_read_without_being_changed(old_file, monkeypatch):
    monkeypatch.setattr(pool, "is_writable", lambda path: path != old_file)  # file modes do not bind root
    before = old_file.read_bytes()
    with Memory(old_file) as memory:
        assert Release(DATA / "format-1" / "sqlite", old_file).differences(memory) == []
        with pytest.raises(ErstwhileError, match="read-only"):
            memory.remember("One more")
    assert old_file.read_bytes() == before


def test_it_moves_to_the_default_encoder_by_itself(release, old):
    question, scope, id = release.returned["recalls"][0]
    deadline = time.monotonic() + 120
    while state.setting(old.engine.store, "encoder") != DEFAULT_ENCODER or rebuild.is_pending(old.engine):
        assert id in [hit.id for hit in old.recall(question, scope=scope).hits]
        assert time.monotonic() < deadline
        time.sleep(0.05)
    result = old.recall(question, scope=scope)
    assert (result.hits[0].id, result.notices) == (id, ()) and "semantic" in result.hits[0].paths


@pytest.mark.parametrize("why", ["chosen", "offline"])
def test_it_keeps_its_encoder_if_that_is_chosen_or_the_new_one_cannot_be_had(release, tmp_path, why):
    release.install()
    english = fetch(Source(ENGLISH_ENCODER), Settings(), None, 30)[WEIGHTS].parent
    shutil.copytree(english, tmp_path / "models" / "all-MiniLM-L6-v2")
    offline = replace(Settings(), offline=True, models=tmp_path / "models", cache=tmp_path / "cache")
    question, scope, id = release.returned["recalls"][0]
    with Memory(
        release.location, settings=offline if why == "offline" else Settings(encoder=ENGLISH_ENCODER)
    ) as memory:
        memory.catch_up()
        hit = memory.recall(question, scope=scope).hits[0]
        assert hit.id == id and "semantic" in hit.paths
        assert state.setting(memory.engine.store, "encoder") == ENGLISH_ENCODER
