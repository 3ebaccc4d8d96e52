"""A project keeps its scope wherever it moves, and no other project gets it. The repositories are real."""

import hashlib
import json
import shutil
import subprocess
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

import pytest

from erstwhile import Memory
from erstwhile.ingest import projects, spool
from erstwhile.store import open_store
from erstwhile.types import present
from erstwhile.upkeep import captured


def git(folder, *arguments):
    person = ["-c", "user.name=Ines", "-c", "user.email=ines@example.org"]
    subprocess.run(["git", "-C", folder, *person, *map(str, arguments)], check=True, capture_output=True)


def commit(folder, *options):
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4().hex, *options)
    return folder


def init(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    return folder


def clone(source, folder, *options):
    git(source, "clone", *options, source.as_uri(), folder)
    return folder


def transcript(folder, cwd, text, at=None):
    line = {"type": "user", "uuid": uuid.uuid4().hex, "sessionId": uuid.uuid4().hex, "cwd": str(cwd)}
    line |= {"timestamp": (at or datetime.now(UTC)).isoformat(), "message": {"role": "user", "content": text}}
    (path := folder / f"{line['sessionId']}.jsonl").write_text(json.dumps(line) + "\n")
    return path


@pytest.fixture
def scope(db):
    store = open_store(db)
    yield lambda folder: projects.scope_of(store, folder)
    store.close()


@pytest.fixture
def mill(tmp_path):
    return commit(init(tmp_path / "mill"))


def test_a_moved_repository_keeps_its_first_name_and_its_path_starts_afresh(memory, mill, tmp_path):
    def scope(folder):
        return projects.scope_of(memory.engine.store, folder)

    first = scope(mill)
    assert first == f"mill-{hashlib.sha256(str(mill).encode()).hexdigest()[:6]}"
    moved = mill.rename(tmp_path / "granary")
    assert scope(mill / "src") == first  # as an old transcript names it
    mill.mkdir()
    second = scope(mill)
    assert second != first
    assert scope(commit(init(mill))) == second
    assert scope(moved / "src") == first
    shutil.rmtree(mill)
    assert scope(commit(init(mill))) not in (first, second)


def test_nothing_done_to_the_history_changes_the_scope(scope, tmp_path):
    (folder := tmp_path / "loom").mkdir()
    first = scope(folder)
    changes = (
        init,
        commit,
        lambda folder: commit(folder, "--amend"),
        lambda folder: (git(folder, "checkout", "--orphan", "pages"), commit(folder)),
        lambda folder: git(folder, "remote", "add", "origin", "git@example.org:ines/loom.git"),
        lambda folder: git(folder, "gc"),
    )
    for number, change in enumerate(changes):
        change(folder)
        assert scope(folder) == first
        folder = folder.rename(tmp_path / f"loom{number}")
        assert scope(folder) == first


def test_worktrees_share_even_when_removed_or_left_behind(scope, mill, tmp_path):
    for name in ("fix", "trial"):
        git(mill, "worktree", "add", tmp_path / name)
    first = scope(tmp_path / "fix")
    assert scope(mill) == first
    moved = mill.rename(tmp_path / "granary")
    assert scope(tmp_path / "fix") == scope(tmp_path / "trial") == scope(moved) == first
    shutil.rmtree(tmp_path / "fix")
    assert scope(tmp_path / "fix") == first


def test_a_copy_is_apart_but_a_move_to_another_disk_is_not(scope, mill, tmp_path):
    first = scope(mill)
    assert scope(shutil.copytree(mill, tmp_path / "beside" / "mill")) != first
    moved = shutil.copytree(mill, tmp_path / "disk" / "granary")
    shutil.rmtree(mill)
    assert scope(moved) == first


@pytest.mark.parametrize("keep_remote", [True, False])
def test_projects_from_one_template_stay_apart(scope, mill, tmp_path, keep_remote):
    def started(folder):
        clone(mill, folder)
        if not keep_remote:
            git(folder, "remote", "remove", "origin")
        return folder

    names = [scope(mill), scope(started(tmp_path / "a" / "api")), scope(started(tmp_path / "b" / "api"))]
    scope(commit(tmp_path / "a" / "api"))
    (tmp_path / "a").rename(tmp_path / "done")
    names += [scope(started(tmp_path / "a" / "api")), scope(started(tmp_path / "web"))]
    assert len(set(names)) == 5
    assert scope(tmp_path / "done" / "api") == names[1]


@pytest.mark.parametrize(("name", "options"), [("mill", ()), ("mill", ("--depth", "1")), ("workspace", ())])
def test_a_fresh_clone_carries_on_once_the_old_one_is_gone(scope, mill, tmp_path, name, options):
    first = scope(old := clone(mill, tmp_path / "old" / name))
    shutil.rmtree(old)
    assert scope(clone(commit(mill), tmp_path / "new" / name, *options)) == first


def test_without_git_a_rename_is_still_followed_and_nothing_is_written_in_the_repository(scope, mill, tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.stat().st_mtime_ns for path in folder.rglob("*")}

    before = files(mill)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "nothing"))
        first = scope(mill)
        assert scope(moved := mill.rename(tmp_path / "granary")) == first
    assert scope(moved := moved.rename(tmp_path / "barn")) == first
    assert files(moved) == before


def test_git_is_run_only_when_something_has_changed(scope, mill, monkeypatch):
    first = scope(mill)
    monkeypatch.setattr(projects, "history", None)
    assert scope(mill) == first


def test_a_store_that_cannot_be_written_gives_the_same_name(db, scope, mill):
    with closing(open_store(db)) as other, other.writing():
        unsaved = scope(mill)
        assert other.rows("SELECT 1 FROM checkouts") == []
    assert scope(mill) == unsaved


def test_a_name_that_already_has_records_is_kept(db, scope, mill, tmp_path):
    scope(gone := clone(mill, tmp_path / "gone" / "mill"))
    shutil.rmtree(gone)
    name = f"mill-{hashlib.sha256(str(tmp_path / 'here' / 'mill').encode()).hexdigest()[:6]}"
    with Memory(db) as memory:
        memory.remember("The sluice is opened at dawn.", scope=name, wait=False)
    assert scope(clone(mill, tmp_path / "here" / "mill")) == name


def test_imports_go_to_the_repository_that_was_there_at_the_time(memory, mill, tmp_path):
    store = memory.engine.store
    memory.ingest(transcript(tmp_path, mill, "Dress the millstones."), dry_run=True)
    assert store.rows("SELECT 1 FROM checkouts") == []
    memory.ingest(transcript(tmp_path, mill, "Grease the axle."), wait=False)
    earlier = transcript(tmp_path, mill, "Mend the hopper.")
    moved = mill.rename(tmp_path / "granary")
    (moved / "NOTES.md").write_text("Sacks weigh 25 kg.")
    time.sleep(0.02)  # files are stamped by a coarser clock
    commit(init(mill))
    later = transcript(tmp_path, mill, "Paint the gate.")
    for path in (later, earlier, moved / "NOTES.md"):
        memory.ingest(path, wait=False)
    texts = {record.text for record in memory.records(scope=projects.scope_of(store, moved))}
    assert texts == {"Grease the axle.", "Mend the hopper.", "Sacks weigh 25 kg."}
    assert [record.text for record in memory.records(scope=projects.scope_of(store, mill))] == ["Paint the gate."]


def test_a_waiting_turn_and_a_followed_file_do_not_cross_to_the_other_repository(db, mill, tmp_path):
    def report(kind, session, text=""):
        spool.put(spool.folder(db), spool.Event(kind, present(), session, str(mill), text))

    with Memory(db) as memory:
        (mill / "AGENTS.md").write_text("Grind rye first.")
        report("start", "one")
        captured.settle(memory.engine)
        report("prompt", "one", "The wheel creaks.")
        moved = mill.rename(tmp_path / "granary")
        time.sleep(0.02)  # files are stamped by a coarser clock
        (commit(init(mill)) / "AGENTS.md").write_text("Never share the client list.")
        captured.settle(memory.engine)
        report("start", "two")
        captured.settle(memory.engine)
        old, new = (projects.scope_of(memory.engine.store, folder) for folder in (moved, mill))
        assert {record.text for record in memory.records(scope=old)} == {"Grind rye first.", "The wheel creaks."}
        assert [record.text for record in memory.records(scope=new)] == ["Never share the client list."]


def test_an_export_carries_the_name_and_no_address_and_forget_drops_it(new_location, mill, tmp_path):
    git(mill, "remote", "add", "origin", "https://ines@example.org/ines/mill.git")
    with Memory(new_location()) as memory:
        first = projects.scope_of(memory.engine.store, mill)
        memory.export(export := tmp_path / "all.jsonl")
        memory.forget(scope=first)
        assert memory.engine.store.rows("SELECT scope FROM projects UNION SELECT scope FROM checkouts") == []
    assert "example.org" not in export.read_text()
    assert str(mill) not in export.read_text()
    elsewhere = init(tmp_path / "desktop" / "mill")
    git(elsewhere, "remote", "add", "origin", "git@example.org:ines/mill")
    with Memory(new_location()) as memory:
        memory.ingest(export)
        assert projects.scope_of(memory.engine.store, elsewhere) == first


def test_hooks_recall_across_a_rename(warm):
    before = warm.session("before-the-move", "cidery")
    commit(init(before.project))
    before.prompt("The press is hired from Brennan Orchards.")
    before.project.rename(before.project.with_name("perry"))
    commit(init(before.project))
    assert "Brennan" in warm.session("after-the-move", "perry").prompt("Who is the press hired from?")
    assert "Brennan" not in warm.session("newcomer", "cidery").prompt("Who is the press hired from?")
