"""Find the project that a folder belongs to, and name it after its path. `ingest.projects` says which name it has."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
# Agents make short-lived worktrees here, and transcripts outlive them.
_AGENT_WORKTREE = re.compile(r"/\.(?:claude/worktrees|worktrees)/.*")


class Place(NamedTuple):
    """Where a folder stands."""

    folder: str
    top: str
    """The top of the checkout or worktree that holds the folder, else the folder."""
    root: str
    """The path that names the project: for a worktree, that of the main checkout."""
    git: Path | None = None
    """The checkout's own git folder."""


def native(path: str) -> str:
    """A path that the system takes. What the locale cannot spell is on disk as UTF-8."""
    with suppress(UnicodeError):
        return os.fsdecode(os.fsencode(path))
    return os.fsdecode(path.encode("utf-8", "replace"))


def _spelt(path: str) -> str:
    """The reverse of `native`."""
    with suppress(UnicodeError):
        return path.encode("utf-8", "surrogateescape").decode()
    return path


def locate(cwd: str | os.PathLike[str]) -> Place:
    """The place of a folder, which need not exist any more."""
    named = _spelt(os.fspath(cwd)).replace("\0", "").encode("utf-8", "replace").decode()
    if os.name != "nt" and _WINDOWS_PATH.match(named):
        plain = _AGENT_WORKTREE.sub("", named.replace("\\", "/")).rstrip("/")
        return Place(plain, plain, plain)
    folder = Path(os.path.realpath(native(named)))
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises where there is none)
    for top in (folder, *folder.parents):
        # A repository of dotfiles in the home folder does not make everything under it one project.
        if top == home:
            break
        if git := _git_folder(top):
            return Place(
                _spelt(folder.as_posix()), _spelt(top.as_posix()), _spelt(_main_checkout(top, git).as_posix()), git
            )
    plain = _AGENT_WORKTREE.sub("", _spelt(folder.as_posix()))
    return Place(plain, plain, plain)


def shared_git_folder(git: Path) -> Path:
    """The git folder that a worktree shares with its repository. A submodule is a repository of its own."""
    return git.parent.parent if git.parent.name == "worktrees" and git.name != ".git" else git


def in_repository(folder: Path) -> bool:
    """Whether a folder is part of a git repository."""
    return locate(folder).git is not None


def path_scope(root: str, earlier: int = 0) -> str:
    """A name such as `api-3f9c1a`. The suffix tells apart two folders of one name, and `earlier` projects at a path."""
    name = re.sub(r"[^\w.]+", "-", root.rpartition("/")[2].lower().removesuffix(".git")).strip("-.")[:40]
    hashed = f"{root}\0{earlier}" if earlier else root
    return f"{name or 'root'}-{hashlib.sha256(hashed.encode('utf-8', 'replace')).hexdigest()[:6]}"


def project_scope(cwd: str | os.PathLike[str]) -> str:
    """The scope that a store which knows no projects would give a folder."""
    return path_scope(locate(cwd).root)


def _git_folder(top: Path) -> Path | None:
    marker = top / ".git"
    try:
        if marker.is_dir():
            return marker
        with marker.open(encoding="utf-8", errors="replace") as file:
            pointer = file.readline(4096).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(top / native(pointer)))
    except (OSError, ValueError):
        return None


def _main_checkout(top: Path, git: Path) -> Path:
    if (shared := shared_git_folder(git)) == git:
        return top
    return shared.parent if shared.name.startswith(".") else shared
