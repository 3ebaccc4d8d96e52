"""What one `erstwhile mcp` asks for, in terms that hold in a process with another folder and environment."""
# ruff: noqa: PTH111

import os
from typing import NamedTuple

from erstwhile.agents import channel

_WITH_VALUES = ("--db", "--scope", "--project", "--follow-since")


class Options(NamedTuple):
    """One window's scope and rights."""

    scope: str | None
    folder: str | None
    """The project's folder, until it has been given a scope."""
    home: str | None
    """That scope. The window keeps it, whatever becomes of the folder."""
    read_only: bool
    follow: bool


def project_folder(given: str | None) -> str | None:
    """The folder that `--project` means. An editor with no folder open may pass its variable unexpanded."""
    if given and not given.startswith("${"):
        return os.path.expanduser(given)
    return os.environ.get("CLAUDE_PROJECT_DIR") or (None if given is None else ".")


def plain_options(arguments: list[str]) -> tuple[str, Options] | None:
    """The store and the options, read without click. None for HTTP, for help, and for all that may be a mistake."""
    given, read_only, words = {}, False, list(arguments)
    while words:
        name, joined, value = words.pop(0).partition("=")
        if name == "--read-only" and not joined:
            read_only = True
        elif name in _WITH_VALUES and not joined and words and not words[0].startswith("-"):
            given[name] = words.pop(0)
        elif (name in _WITH_VALUES and joined) or name == "--project":
            given[name] = value
        else:
            return None
    db, scope = given.get("--db", os.environ.get("ERSTWHILE_DB") or None), given.get("--scope")
    if (db is not None and db.strip() in ("", ":memory:")) or given.keys() >= {"--scope", "--project"}:
        return None
    folder = project_folder(given.get("--project")) if scope is None else None
    follow = bool(given.get("--follow-since")) and not read_only
    try:
        if folder and not folder.startswith("\\\\") and folder[1:3] not in (":\\", ":/"):  # as WSL may be given
            folder = os.path.realpath(folder)
        return channel.resolve(db), Options(scope, folder, None, read_only, follow)
    except OSError:  # the working folder is gone
        return None
