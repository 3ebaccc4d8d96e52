"""The manual's pages, and the examples in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/**/README.md")])

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_OPERATORS = ("|", "&&", ">", ">>", "<", ";", ")")
_CALL = re.compile(r"(?:\$ )?(?:(?:export )?\w+=\$\(|(?:[A-Z_]+=\S* )*)(?:\S*/)?erstwhile (.*)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return _FENCED.sub("", page.read_text("utf-8"))


def blocks(page, *languages):
    return [body for language, body in _FENCED.findall(page.read_text("utf-8")) if language in languages]


def commands(page):
    """The arguments of each `erstwhile` line in the page's shell blocks, up to any pipe or redirection."""
    for block in blocks(page, "sh", "bash", "console"):
        for line in block.replace("\\\n", " ").splitlines():
            if call := _CALL.fullmatch(line.strip()):
                lexer = shlex.shlex(call[1], posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                words = list(lexer)
                yield words[: next((n for n, word in enumerate(words) if word in _OPERATORS), None)]
