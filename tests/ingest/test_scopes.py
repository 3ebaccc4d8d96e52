"""Every import gets a scope, and different people get different ones."""

import json
import shutil
import zipfile

import pytest
from ingest.histories import claude

from erstwhile import ErstwhileError
from erstwhile.ingest import detect
from erstwhile.ingest.reader import Reader
from erstwhile.language.projects import project_scope

FILES = {
    "walk.md": "# Walk\nThe ford was in flood.\n",
    "log.csv": "speaker,text\nIris,The kiln is cold\n",
    "chat.jsonl": '{"session": "s", "role": "user", "content": "Glaze the jugs"}\n',
}


def scopes(memory):
    return {record.text.split("\n")[-1]: record.scope for record in memory.records()}


def test_a_folder_has_one_scope_and_a_repository_in_it_has_its_own(memory, save):
    root = save("studio/a.txt", "top").parent
    for name, content in FILES.items():
        save(f"studio/2026/{name}", content)
    site = save("studio/site/.git/HEAD", "").parents[1]
    save("studio/site/tests/rows.csv", "speaker,text\nBot,fixture\n")
    memory.ingest(root, wait=False)
    found = scopes(memory)
    assert found.pop("fixture") == project_scope(site)
    assert list(found.values()) == [project_scope(root)] * 4
    assert memory.ingest(root / "2026", wait=False).added == 0
    assert memory.ingest(save("studio/2026/walk.md", "# Walk\nThe ford was dry.\n"), wait=False).added == 1
    assert [one.state for one in memory.records() if "ford" in one.text] == ["superseded", "current"]


@pytest.mark.parametrize("name", FILES)
def test_a_moved_file_adds_only_what_it_gained(plain_memory, save, name):
    first = save(f"inbox/{name}", FILES[name])
    plain_memory.ingest(first)
    first.unlink()
    second = save(f"kept/{name}", FILES[name])
    assert plain_memory.ingest(second).added == 0
    second.unlink()
    more = FILES[name].replace("speaker,text\n", "").replace("The", "Our").replace("the", "our").replace("Walk", "Run")
    assert plain_memory.ingest(save(f"archive/{name}", FILES[name] + more)).added == 1
    assert set(scopes(plain_memory).values()) == {project_scope(first.parent)}


def test_a_copy_that_goes_its_own_way_belongs_to_its_own_folder(plain_memory, save):
    for name in FILES:
        plain_memory.ingest(save(f"iris/{name}", FILES[name]))
    copy = shutil.copytree(save("iris/walk.md", FILES["walk.md"]).parent, save("x", "").with_name("noor"))
    assert plain_memory.ingest(copy).added == 1
    plain_memory.ingest(save("noor/log.csv", FILES["log.csv"] + "Noor,My wrist hurts\n"))
    assert scopes(plain_memory)["My wrist hurts"] == project_scope(copy)
    assert any("ford" in one.text for one in plain_memory.records(scope=project_scope(copy)))


def test_a_zip_is_a_folder_and_memory_files_in_it_join_their_project(plain_memory, save):
    path = save("backup.zip", b"")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(".claude/CLAUDE.md", "somebody's habits")
        archive.writestr(".claude/projects/-gone-bakery/memory/oven.md", "runs hot")
        archive.writestr(".claude/projects/-gone-bakery/s.jsonl", json.dumps(claude("1", "user", "hi")))
        archive.writestr(".claude/projects/-x-y/memory/a.md", "one")
        archive.writestr(".claude/projects/-x--y/memory/a.md", "other")
        archive.writestr("deep/log.csv", FILES["log.csv"])
    plain_memory.ingest(path)
    found = scopes(plain_memory)
    assert found["runs hot"] == found["hi"] == project_scope("/gone/bakery")
    assert found["somebody's habits"] == found["The kiln is cold"] == project_scope(path)
    assert found["one"] == "claude-code/x-y" != found["other"]


def test_only_the_users_own_global_instructions_are_shared_unasked(plain_memory, save, monkeypatch):
    home = save("home/.claude/CLAUDE.md", "be brief").parents[1]
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    save("home/.claude/rules/style.md", "no tabs")
    save("home/diary.md", "slept badly")
    project = save("home/kiln/AGENTS.md", "fire slowly").parent
    plain_memory.ingest(home)
    expected = {"slept badly": project_scope(home), "fire slowly": project_scope(project)}
    assert scopes(plain_memory) == {"be brief": None, "no tabs": None, **expected}


def test_the_root_must_be_asked_for(plain_memory, save, run):
    for name, content in FILES.items():
        folder = save(name, content).parent
    run("ingest", folder, "--shared", "--no-wait")
    assert list(scopes(plain_memory).values()) == [None] * 3
    with pytest.raises(ErstwhileError, match="shared"):
        plain_memory.ingest(folder, scope="studio", shared=True)


@pytest.mark.parametrize("given", [None, "app"])
def test_every_owner_in_a_mem0_dump_has_a_scope_that_sees_no_other(plain_memory, save, given):
    users = ["kim lee", "kim-lee", "kim/lee", "kim%2Flee", "kim", " kim", "..", "-", 7, "agent:kim", "x" * 81, "x" * 82]
    owners = [{"user_id": user} for user in users] + [{"agent_id": "kim"}, {"run_id": "kim"}]
    dump = save("dump.json", {"results": [{"id": "1", "memory": "Is left-handed", **owner} for owner in owners]})
    assert plain_memory.ingest(dump, scope=given).added == len(owners)
    assert all(len(list(plain_memory.records(scope=one.scope))) == 1 for one in plain_memory.records())
    assert len(list(plain_memory.records(scope=f"{given or 'mem0'}/kim lee"))) == 1


def test_two_stated_scopes_do_not_become_one_under_a_given_scope(plain_memory, save):
    path = save("a.jsonl", [{"text": "one", "scope": "app/kim"}, {"text": "other", "scope": "kim"}])
    assert "both become app/kim" in plain_memory.ingest(path, scope="app").problems[0]
    assert scopes(plain_memory) == {"one": "app/kim"}


def test_another_packages_rows_get_scopes_too(plain_memory, save, monkeypatch):
    rows = [{"text": "plain"}, {"text": "hers", "scope": "iris"}]
    reader = Reader("list", lambda file: file.suffix == ".list", lambda _: map(dict, rows))
    monkeypatch.setattr(detect, "_plugins", lambda: ((reader,), ()))
    path = save("a.list", "x")
    plain_memory.ingest(path)
    plain_memory.ingest(path, scope="app")
    assert {one.scope for one in plain_memory.records()} == {project_scope(path.parent), "iris", "app", "app/iris"}
