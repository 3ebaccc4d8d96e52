"""What tells one git repository from another. Nothing here writes to a repository or reaches a network."""

import os
import re
import shutil
import subprocess
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from erstwhile.language.projects import Place, native, shared_git_folder
from erstwhile.store.records import key_of

_GIT = "git.exe" if os.name == "nt" else "git"
_GIT_SECONDS, _WALK_SECONDS = 5.0, 0.5
_ADDRESS_TRIMMINGS = re.compile(r"^(?:[\w+]+://)?(?:[^/]*@)?|(?:/?\.git)?/*$")


class Repository(NamedTuple):
    """What can be told of a checkout without running git."""

    top: str
    mark: int
    """Tells this git folder from any other, even a copy. It outlasts a rename and a rewritten history."""
    created: int
    """When the git folder was made, or 0. A move to another disk keeps this, and so do some copies."""
    stamp: str
    """Changes when the remotes or the commit checked out may have."""


class History(NamedTuple):
    """What git says of a checkout. Each field is empty if there is none, or if git is missing, refuses or is slow."""

    head: str
    remote: str
    """The address of `origin`, the same over SSH and HTTPS."""
    first_commit: str
    """Looked for only where there is no remote."""

    @property
    def identity(self) -> int | None:
        """The same in every clone."""
        known = self.remote or self.first_commit
        return key_of(known) if known else None


def repository_at(place: Place) -> Repository | None:
    """The repository that holds a folder. A worktree whose main checkout has moved away has none."""
    if place.git is None or not os.path.isdir(place.git):  # noqa: PTH112 (which never raises)
        return None
    shared = shared_git_folder(place.git)
    # A new folder often gets the inode of one just deleted. Git writes these two at the start, and seldom again.
    created = _modified(shared / "description") or _modified(shared / "objects" / "info")
    try:
        mark = key_of(f"{shared.stat().st_ino} {created}")
    except OSError:
        return None
    stamp = f"{_modified(shared / 'config')} {_modified(place.git / 'logs' / 'HEAD')}"
    return Repository(native(place.top), mark, created, stamp)


@lru_cache(maxsize=64)
def history(repository: Repository, known_head: str = "") -> History:
    """Ask git, which walks no commits that `known_head` already had."""
    head = _git(repository, "rev-parse", "--verify", "--quiet", "HEAD")
    address = _git(repository, "config", "--local", "--get", "remote.origin.url")
    remote = _ADDRESS_TRIMMINGS.sub("", address).replace(":", "/").lower()
    if remote or not head:
        return History(head, remote, "")
    commits = (head, f"^{known_head}") if known_head else (head,)
    walk = "rev-list", "--ignore-missing", "--first-parent", "--max-parents=0", *commits
    return History(head, "", _git(repository, *walk, seconds=_WALK_SECONDS))


def has_commit(repository: Repository, commit: str) -> bool:
    """Whether a repository holds a commit, on any branch or none."""
    return _git(repository, "cat-file", "-t", commit) == "commit"


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns // 1000
    except OSError:
        return 0


def _git(repository: Repository, *arguments: str, seconds: float = _GIT_SECONDS) -> str:
    # Windows, or a relative entry in PATH, would run a program of that name in the project's own folder.
    folders = filter(Path.is_absolute, map(Path, os.get_exec_path()))
    if not (program := next(filter(None, (shutil.which(str(folder / _GIT)) for folder in folders)), None)):
        return ""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "_CONFIG_" in name}
    # Keep git from answering for an enclosing repository, and from fetching what a partial clone lacks.
    env |= {"GIT_CEILING_DIRECTORIES": str(Path(repository.top).parent), "GIT_ALLOW_PROTOCOL": "none"}
    command = [program, "-C", repository.top, *arguments]
    try:
        done = subprocess.run(command, env=env, input=b"", capture_output=True, timeout=seconds, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode("utf-8", "replace").strip()
