"""Aider's `.aider.chat.history.md`, in which `####` starts what was typed and `>` what Aider itself printed."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath

from erstwhile.ingest import calls
from erstwhile.ingest.keys import key
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Reader, Row
from erstwhile.ingest.turns import Conversation

_START = "# aider chat started at "
_COMMAND = re.compile(r"(/[a-z-]+(?=\s|\Z)|!)\s*(.*)", re.DOTALL)
_ASKING = ("/ask", "/code", "/architect", "/context")
_RUNNING = {"/run": "", "!": "", "/test": "", "/git": "git "}
_DONE = re.compile(
    r"Applied edit to (?P<path>.+)|Running (?P<command>.+)|Commit (?P<commit>[0-9a-f]{7,40}) (?P<subject>.+)"
)


def _lines(file: File) -> Iterator[tuple[str, int, str]]:
    """Each line's kind, number and text."""
    # Aider ends its own lines with two spaces, which tells them from a reply's headings unless an editor cut them.
    is_intact = bool(re.search(r"^#### .*  $", file.head, re.MULTILINE))
    kind, is_fenced = "", False
    with file.text() as stream:
        for number, whole in enumerate(stream, 1):
            line = whole.rstrip("\n").lstrip("\ufeff")
            is_own = line.endswith("  ") if is_intact else not is_fenced
            if line.startswith(_START):
                kind, line, is_fenced = "start", line.removeprefix(_START), False
            elif line.startswith("#### ") and is_own:
                kind, line = "operator", line[5:].removesuffix("  ")
            elif line.startswith(">") and (is_own or kind != "agent" or line.startswith("> Tokens: ")):
                kind, line = "printed", line[2:]
            elif kind != "printed" or not line.strip():
                kind, is_fenced = "agent", is_fenced != line.startswith("```")
            yield kind, number, line


def _call(chat: Conversation, tool: str, output: str = "", **arguments: str) -> Iterator[Row]:
    return chat.result(chat.unnamed_call(tool, arguments), calls.Result(output))


def _printed(chat: Conversation, text: str) -> Iterator[Row]:
    for done in filter(None, (_DONE.fullmatch(line.strip()) for line in text.split("\n"))):
        if done["commit"]:
            yield from _call(chat, "git", f"[aider {done['commit']}] {done['subject']}", command="git commit")
        else:
            yield from _call(chat, "edit" if done["path"] else "run", **done.groupdict())


def _read(file: File) -> Iterator[Found]:
    folder = str(PurePath(file.path or file.name).parent)
    chat = Conversation("aider", f"aider-{key(folder)[:12]}", file.project(folder, None))
    unanswered, is_prompted = "", False
    for kind, group in groupby(_lines(file), lambda line: line[0]):
        lines = list(group)
        chat.origin, text = f"{file.name}:{lines[0][1]}", "\n".join(line for _, _, line in lines).strip()
        if kind == "start":
            at, unanswered, is_prompted = lines[-1][2].strip(), "", False
            chat = Conversation("aider", "aider-" + "-".join(re.findall(r"\d+", at)), file.project(folder, at), at)
        elif kind == "printed":
            yield from _printed(chat, text)
        elif kind == "agent" and text and is_prompted:
            unanswered = ""
            yield from chat.turn("agent", text, ref="")
        elif kind == "operator":
            command, is_prompted = _COMMAND.match(text), True
            if command and command[1] in _RUNNING:
                yield from _call(chat, "run", command=_RUNNING[command[1]] + command[2])
            elif command and command[1] in _ASKING:  # Aider then writes the question again
                yield from chat.turn("operator", unanswered := command[2], ref="")
            elif not command and text not in ("<blank>", unanswered):
                yield from chat.turn("operator", text, ref="")
    yield UNDERSTOOD


def _recognises(file: File) -> bool:
    return file.name.endswith(".aider.chat.history.md") or file.head.lstrip("\ufeff \n").startswith(_START)


READER = Reader("Aider", _recognises, _read, by_program=True)
