"""Documents, their versions, and the projects that they belong to."""

import os
import zipfile
from functools import partial
from pathlib import Path

import pytest
from ingest.histories import claude

from erstwhile import ErstwhileError
from erstwhile.ingest import watch
from erstwhile.ingest.sections import sections
from erstwhile.ingest.spool import Event
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.projects import project_scope
from erstwhile.store import hooks
from erstwhile.types import DAY, present
from erstwhile.upkeep import followed


def current(memory):
    return sorted(record.text.split("\n")[-1] for record in memory.records() if record.state == "current")


def test_text_is_split_on_headings_but_not_inside_code():
    text = "Intro\n\nOven\n====\n## Heat\n```sh\n# comment\n\nbake\n```\n## Call Al\n# Next #\nEnd"
    assert list(sections(text)) == [
        (1, (), "Intro"),
        (5, ("Oven", "Heat"), "```sh\n# comment\n\nbake\n```"),
        (11, ("Oven", "Call Al"), ""),
        (12, ("Next",), "End"),
    ]
    assert [len(section.body) for section in sections("\n\n".join(["x" * 900] * 3))] == [1802, 900]


def test_an_edit_replaces_its_earlier_version(memory, save):
    def edit(name, **parts):
        text = "---\ndate: 2026-01-05\n---\n" + "".join(f"# {title}\n{body}\n" for title, body in parts.items())
        return memory.ingest(save(name, text), wait=False).added

    assert edit("a.md", Heat="220", Time="40 minutes", Tin="round") == 3
    assert edit("a.md", Heat="240", Time="40 minutes", Tin="round") == 1
    old = next(record for record in memory.records() if "220" in record.text)
    assert memory.get(old.superseded_by).text == "Heat\n\n240"
    assert memory.get(old.superseded_by).at > old.at
    assert edit("a.md", Heat="240", Time="40 minutes") == 0
    assert current(memory) == ["240", "40 minutes"]
    save("a.md", "").unlink()
    assert edit("b.md", Heat="240", Time="40 minutes") == 0
    assert edit("b.md", Heat="220", Time="40 minutes") == 1
    assert current(memory) == ["220", "40 minutes"]
    assert edit("b.md") == 0
    assert current(memory) == []
    assert edit("b.md", Heat="240") == 1
    assert current(memory) == ["240"]


def test_a_deleted_document_ends_and_is_in_force_again_when_it_returns(memory, save, tmp_path):
    root = save("keep.md", "Proof overnight").parent
    for text in ("Use the blue tin", "Use the red tin"):
        path = save("old/tins.md", text)
        memory.ingest(root, wait=False)
    for _ in range(2):
        path.rename(tmp_path / "aside")
        assert "tins.md" in memory.ingest(root, dry_run=True).notes[0]
        assert current(memory) == ["Proof overnight", "Use the red tin"]
        assert [memory.ingest(root, wait=False).ended for _ in range(2)] == [1, 0]
        assert current(memory) == ["Proof overnight"]
        (tmp_path / "aside").rename(path)
        assert [memory.ingest(root, wait=False).added for _ in range(2)] == [1, 0]
        assert current(memory) == ["Proof overnight", "Use the red tin"]
    path.unlink()
    memory.ingest(root, wait=False)
    memory.ingest(save("old/tins.md", "Use the blue tin"), scope=next(memory.records()).scope, wait=False)
    assert current(memory) == ["Proof overnight", "Use the blue tin"]


def test_forget_finds_a_document_that_was_renamed_and_then_deleted(plain_memory, save):
    path = save("a.md", "Use the blue tin")
    plain_memory.ingest(path.parent)
    path = path.rename(path.with_name("b.md"))
    assert plain_memory.ingest(path.parent).ended == 0
    path.unlink()
    assert plain_memory.ingest(path.parent).ended == 1
    assert plain_memory.forget(origin=path).records == 1


def test_a_document_moved_between_imported_folders_keeps_its_record(plain_memory, save, run):
    path, other = save("one/a.md", "Use the blue tin"), save("two/b.md", "Proof overnight")
    for _ in range(2):
        run("ingest", path.parents[1] / "one", other.parent, "--scope", "shop", "--no-wait")
        path = path.rename(other.with_name("a.md"))
    assert [record.state for record in plain_memory.records()] == ["current"] * 2


def test_what_is_no_deletion_ends_nothing(plain_memory, save, monkeypatch):
    root = save("notes/a.md", "Use the blue tin").parent
    transcript, packed = save("notes/a.jsonl", [claude("1", "user", "hi")]), save("notes/b.zip", b"")
    save("notes/password=Plum-4471x.md", "Named oddly")
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("b.md", "Zipped")
    plain_memory.ingest(root, scope="shop")
    plain_memory.ingest(save("notes-2/c.md", "Next door"), scope="shop")
    for path in (transcript, packed, root.with_name("notes-2") / "c.md"):
        path.unlink()
    assert plain_memory.ingest(root, scope="shop").ended == 0
    root.rename(root.with_name("renamed"))
    with pytest.raises(ErstwhileError):
        plain_memory.ingest(root, scope="shop")
    root.mkdir()
    with monkeypatch.context() as patch:  # a mount point without its drive
        stat = Path.stat
        patch.setattr(Path, "stat", lambda path, **how: os.stat_result((*stat(path, **how)[:2], -1, *[0] * 7)))
        assert plain_memory.ingest(root, scope="shop").ended == 0
    assert plain_memory.ingest(root, scope="garden").ended == 0
    assert current(plain_memory) == ["Named oddly", "Next door", "Use the blue tin", "Zipped", "hi"]


def test_watch_follows_deletions_but_not_a_folder_that_went_away(plain_memory, save):
    gone, named, away = save("one/a.md", "first"), save("b.md", "second"), save("two/c.md", "third")
    roots = [gone.parent, named, away.parent]
    changes = watch.watch(plain_memory.engine, roots, {}, scope="shop", wait=False, interval=0)
    assert next(changes).added == 3
    gone.unlink()
    named.unlink()
    away.parent.rename(away.parent.with_name("three"))
    assert next(changes).ended == 2
    assert current(plain_memory) == ["third"]


def start_session(memory, folder, transcript, *, days_ago=0, documents=()):
    at = present() - days_ago * DAY
    event = Event("start", at, "s1", str(folder), transcript=str(transcript), documents=tuple(map(str, documents)))
    followed.name_files(memory.engine, event, "shop")
    followed.import_changed(memory.engine, rested=0)
    return current(memory)


def test_a_session_starts_with_the_instruction_and_memory_files_as_they_are(plain_memory, save):
    rules, fact = save("shop/CLAUDE.md", "Ship on Tuesdays"), save("projects/p/memory/oven.md", "It runs hot")
    start = partial(start_session, plain_memory, rules.parent, fact.parents[1] / "s1.jsonl")
    assert start() == ["It runs hot", "Ship on Tuesdays"]
    rules = rules.rename(rules.with_name("AGENTS.md"))
    fact.unlink()
    assert start() == ["Ship on Tuesdays"]
    assert len(list(plain_memory.records())) == 2
    moved = rules.parent.rename(rules.parent.with_name("elsewhere"))
    assert start() == ["Ship on Tuesdays"]
    moved.rename(rules.parent)
    hooks.prune(plain_memory.engine.store, present() + DAY)
    rules.unlink()
    assert start() == []
    save("shop/.claude/CLAUDE.md", "Ship on Tuesdays")
    assert start() == ["Ship on Tuesdays"]


def test_a_document_last_named_weeks_ago_is_followed_at_the_next_start(plain_memory, save):
    plan = save("shop/plan.md", "Open at seven")
    start = partial(start_session, plain_memory, plan.parent, "")
    assert start(days_ago=30, documents=[plan]) == ["Open at seven"]
    plan.write_text("Open at half past six")
    assert start() == ["Open at half past six"]


def test_a_section_that_another_document_still_has_stays_current(plain_memory, save):
    for name, text in (("a.md", "shared"), ("b.md", "shared"), ("a.md", "changed")):
        plain_memory.ingest(save(name, text))
    assert current(plain_memory) == ["changed", "shared"]


def test_a_private_span_may_cross_sections(plain_memory, save):
    plain_memory.ingest(save("a.md", "# A\nopen\n<private>\n# B\nhidden\n</private>\n# C\nshown"))
    assert current(plain_memory) == ["open", "shown"]


def test_memory_files_join_their_project_and_the_index_is_not_doubled(plain_memory, save):
    root = save("projects/p/a.jsonl", [claude("1", "user", "hi")]).parent
    save("projects/p/memory/MEMORY.md", "# Index\n- [Oven](oven.md) - runs hot\n")
    save("projects/p/memory/oven.md", "---\nname: Oven\ntype: project\nmodified: 2026-02-01\n---\nIt runs hot.")
    plain_memory.ingest(root)
    (note,) = plain_memory.records(kind="doc")
    assert (note.text, note.source, note.at.month) == ("Oven\n\nIt runs hot.", "agent", 2)
    assert note.scope == project_scope("/gone/bakery")


def test_worktrees_share_a_scope_and_namesakes_do_not(save):
    one = save("one/api/.git/worktrees/fix/HEAD", "").parents[3]
    other = save("two/api/.git/HEAD", "").parents[1]
    worktree = save("fix/.git", f"gitdir: {one}/.git/worktrees/fix\n").parent
    assert project_scope(one) == project_scope(worktree) == project_scope(one / "deleted" / "src")
    assert project_scope(one) != project_scope(other)
    assert project_scope(other).startswith("api-")
    assert project_scope("/gone/api/.claude/worktrees/x") == project_scope("/gone/api")


def test_injected_spans_are_cut_but_talk_of_them_is_kept():
    assert strip_injected("<ide_selection>x</ide_selection>a\n<erstwhile-memory v='1'>cut sho") == "a"
    assert strip_injected(" what is <system-reminder> for?") == " what is <system-reminder> for?"


def test_an_unclosed_private_tag_is_reported_with_its_place(plain_memory, save):
    result = plain_memory.ingest(save("a.md", "# Tags\nUse `<private>` here.\n\n# Log\nIt prints <private> for names."))
    assert "a.md:4: all that follows an unclosed <private> tag was left out" in result.notes[-1]
    assert "Tags\n\nUse `<private>` here." in [record.text for record in plain_memory.records()]
