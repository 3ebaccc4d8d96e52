"""Documents, their versions, and the projects that they belong to."""

from ingest.histories import claude

from erstwhile.ingest.sections import sections
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.projects import project_scope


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
    assert edit("b.md") == 1
    assert current(memory) == ["b.md was emptied"]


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
