"""Name the scope of a working folder. Hooks call this on every prompt: standard library only, and no subprocess."""

import hashlib
import os
import re
from pathlib import Path

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
# Agents make short-lived worktrees here, and transcripts outlive them.
_AGENT_WORKTREE = re.compile(r"/\.(?:claude/worktrees|worktrees)/.*")


def _repository(folder: Path) -> Path | None:
    """The main checkout, if `folder` is the top of a git repository or of one of its worktrees."""
    marker = folder / ".git"
    try:
        if marker.is_dir():
            return folder
        with marker.open(encoding="utf-8", errors="replace") as file:
            pointer = file.readline(4096).removeprefix("gitdir:").strip()
        private = Path(os.path.realpath(folder / pointer))
    except (OSError, ValueError):
        return None
    if private.parent.name != "worktrees":
        return folder  # a submodule is a repository of its own
    shared = private.parent.parent
    return shared.parent if shared.name.startswith(".") else shared


def _enclosing_repository(folder: Path) -> Path | None:
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises where there is none)
    for candidate in (folder, *folder.parents):
        # A repository of dotfiles in the home folder does not make everything under it one project.
        if candidate == home:
            break
        if repository := _repository(candidate):
            return repository
    return None


def _root(cwd: str) -> str:
    if os.name != "nt" and _WINDOWS_PATH.match(cwd):
        return _AGENT_WORKTREE.sub("", cwd.replace("\\", "/")).rstrip("/")
    folder = Path(os.path.realpath(cwd))
    repository = _enclosing_repository(folder)
    return repository.as_posix() if repository else _AGENT_WORKTREE.sub("", folder.as_posix())


def in_repository(folder: Path) -> bool:
    """Whether a folder is part of a git repository."""
    return _enclosing_repository(Path(os.path.realpath(folder))) is not None


def project_scope(cwd: str | os.PathLike[str]) -> str:
    """The scope for work done in a folder, such as `api-3f9c1a`: its git repository, else the folder itself.

    Worktrees share their repository's scope, and the suffix keeps two folders of one name apart. The folder need not
    exist any more.
    """
    root = _root(os.fspath(cwd).replace("\0", "").encode("utf-8", "replace").decode())
    name = re.sub(r"[^\w.]+", "-", root.rpartition("/")[2].lower().removesuffix(".git")).strip("-.")[:40]
    return f"{name or 'root'}-{hashlib.sha256(root.encode('utf-8', 'replace')).hexdigest()[:6]}"
