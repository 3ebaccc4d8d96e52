"""The Markdown export, as a real renderer shows it."""

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from erstwhile import Memory

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_[]()<>&~|$#!-+=:;.\"'/ \t\n\xa0aé7",
    *("\n\n", "\n", "    ", "```", "~~~", "---", "===", "**", "__", "1. ", "2) ", "- ", "word", "| a |\n|---|"),
    *("<b>", "<!--", "&amp;", "&#42;", "[a](b)", "![a](b)", "[a]: b", "<http://a.example>", "www."),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


def shown(token):
    """The text of a paragraph or a code block. Any markup other than a line break shows as its name."""
    if token.type == "fence":
        return token.content
    return "".join(
        {"text": part.content, "hardbreak": "\n"}.get(part.type, f"«{part.type}»") for part in token.children
    )


def lines(text):
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def exported(memory, folder):
    return RENDERER.parse(memory.export(folder / "all.md").path.read_text("utf-8"))


@settings(max_examples=25)
@given(st.lists(texts, min_size=30, max_size=30))
@example(
    ["Edit __main__.py", "5*6*7", "# of loaves", "`Map<K, V>`", "1986. A good year", "if a:\n    b = '```'", "a\\"]
)
def test_records_render_as_written(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("export")
    with Memory(folder / "memory.db") as memory:
        memory.remember_many(({"text": text, "at": 1_700_000_000 + n} for n, text in enumerate(written)), wait=False)
        tokens = exported(memory, folder)
    quotes = []
    for token in tokens:
        if token.type == "blockquote_open":
            quotes.append([])
        elif token.type in ("inline", "fence") and token.level == (2 if token.type == "inline" else 1):
            quotes[-1] += lines(shown(token))
    assert quotes == [lines(text) for text in written]
    assert {token.tag for token in tokens} <= {"", "h1", "h2", "p", "blockquote", "code"}


@given(texts)
def test_names_and_list_items_render_as_written(tmp_path_factory, text):
    folder, line = tmp_path_factory.mktemp("export"), " ".join(text.split())
    with Memory(folder / "memory.db") as memory:
        memory.remember("Hello", speaker=line, session=line, at="2025-01-02", wait=False)
        memory.intentions.add(text, on_event="delivery")
        *_, item, heading, byline, _ = (shown(token) for token in exported(memory, folder) if token.type == "inline")
    assert item.startswith(f"{line} (")
    assert heading == f"2025-01-02 · {line}"
    assert byline.startswith(f"«strong_open»{line}«strong_close» · ")
