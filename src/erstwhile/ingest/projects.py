"""The scope of the work done in a folder. Hooks, imports and the MCP server all ask here.

A repository is known by its git folder, wherever that moves. One that is new to the store takes over the scope of
another only if the other is gone and is surely the same project: a wrong guess would leak. A folder that is no
repository is known by its path.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple

from erstwhile.errors import InputError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.ingest.repositories import Repository, has_commit, history, repository_at
from erstwhile.language.projects import Place, locate, native, path_scope
from erstwhile.store import projects
from erstwhile.store.projects import Checkout
from erstwhile.store.protocol import Store
from erstwhile.store.records import key_of
from erstwhile.types import present

_WAIT = 1.0


class Project(NamedTuple):
    """A folder's scope, with what `note` saves so that the repository there keeps it."""

    scope: str
    checkout: Checkout | None = None
    identity: int | None = None
    name: int = 0


def scope_of(store: Store, folder: str | os.PathLike[str], at: int | None = None, *, dry_run: bool = False) -> str:
    """The scope of a folder, now or as it was `at` an instant. The answer is noted, if the store can be written."""
    project = find(store, folder, at)
    if project.checkout and not dry_run:
        with suppress(StoreError), store.writing(_WAIT):
            note(store, project)
    return project.scope


def for_import(engine: Engine, *, dry_run: bool) -> Callable[[str, object], str]:
    """`scope_of` for readers, which give a time as their file spells it. It holds its answers for one import."""

    @lru_cache(maxsize=1024)
    def cached(folder: str, at: int | None) -> str:
        return scope_of(engine.store, folder, at, dry_run=dry_run)

    def scope(folder: str, at: object) -> str:
        try:
            instant = engine.optional_instant("at", at)
        except InputError:  # the writer reports it
            instant = None
        return cached(folder, instant)

    return scope


def has_left(store: Store, scope: str, folder: str | os.PathLike[str]) -> bool:
    """Whether a project was in a folder that now holds another."""
    seen = projects.at_paths(store, _upwards(locate(folder)))
    return any(checkout.scope == scope for checkout in seen) and find(store, folder).scope != scope


def places_left(store: Store, scope: str, folder: str | os.PathLike[str]) -> list[tuple[Path, Path]]:
    """Each place that the project in a folder has moved from, with the place that it has there."""
    seen = projects.in_scope(store, scope)
    if len(seen) < 2:
        return []
    top, here = locate(folder).top, {checkout.path for checkout in seen if _is_in_place(checkout)}
    left = {checkout.path for checkout in seen} - here
    return [(Path(path), Path(top)) for path in sorted(left) if top in here]


def find(store: Store, folder: str | os.PathLike[str], at: int | None = None) -> Project:
    """`scope_of` without the write."""
    place = locate(folder)
    repository = repository_at(place)
    if former := _former(store, place, repository, at):
        return Project(former.scope)
    if repository is None:
        return Project(_free_name(store, place) if _is_plain(place) else path_scope(place.root))
    seen, now = projects.marked(store, repository.mark), present()
    scope = seen[0].scope if seen else _first_scope(store, place, repository)
    new = Checkout(place.top, repository.mark, scope, repository.created, "", "", now, now)
    known = next((checkout for checkout in seen if checkout.path == place.top), new)
    if known.stamp == repository.stamp:
        return Project(scope, known._replace(last_seen=now))
    told = history(repository, known.head)
    checkout = known._replace(head=told.head or known.head, stamp=repository.stamp, last_seen=now)
    return Project(scope, checkout, told.identity, key_of(_name(place)))


def note(store: Store, project: Project) -> None:
    """Inside a write: save what `find` found."""
    if project.checkout:
        projects.save_checkout(store, project.checkout)
    if project.identity is not None:
        projects.add(store, project.identity, project.name, project.scope)


def _former(store: Store, place: Place, repository: Repository | None, at: int | None) -> Checkout | None:
    """The repository that the folder was in, if that has since been moved or deleted."""
    mark, paths = repository.mark if repository else None, _upwards(place)
    paths = paths[: paths.index(place.top) + 1] if repository else [*paths, place.root]
    seen = projects.at_paths(store, paths)
    nearest = next((path for path in paths if any(checkout.path == path for checkout in seen)), None)
    if not (seen := [checkout for checkout in seen if checkout.path == nearest]):
        return None
    seen = [checkout for checkout in seen if at is None or checkout.created <= at] or seen
    if at is not None and (since := [checkout for checkout in seen if at <= checkout.last_seen]):
        then = next((checkout for checkout in since if checkout.first_seen <= at), since[0])
    elif (at is not None and at < repository.created) if repository else not _is_plain(place):
        then = seen[-1]
    else:
        return None
    return None if then.mark == mark else then


def _first_scope(store: Store, place: Place, repository: Repository) -> str:
    """The scope for a git folder that the store has not seen."""
    free = _free_name(store, place)
    if projects.has_records(store, free):  # from before the folder was a repository, or from an earlier release
        return free
    told = history(repository)
    # A clone that was given a name of its own may be a new project made from a template. It has to hold the work too.
    plain_clone = bool(told.remote) and told.remote.rpartition("/")[2] == _name(place)
    clones = projects.scopes_of(store, told.identity, key_of(_name(place))) if told.identity is not None else []
    copies = [one.scope for one in projects.created_at(store, repository.created)] if repository.created else []
    left, left_here = [], []
    for scope in dict.fromkeys(clones + copies):
        seen = projects.in_scope(store, scope)
        head = seen[-1].head if seen and not (plain_clone and scope in clones) else ""
        if not any(map(_is_in_place, seen)) and (not head or has_commit(repository, head)):
            left.append(scope)
            if scope == path_scope(place.root) or any(checkout.path == place.top for checkout in seen):
                left_here.append(scope)
    candidates = left_here or left
    return candidates[0] if len(candidates) == 1 else free


def _free_name(store: Store, place: Place) -> str:
    """The first name for a path that no repository has."""
    return next(name for earlier in count() if not projects.is_taken(store, name := path_scope(place.root, earlier)))


def _is_in_place(checkout: Checkout) -> bool:
    repository = repository_at(locate(checkout.path))
    return repository is not None and repository.mark == checkout.mark


def _is_plain(place: Place) -> bool:
    return place.git is None and os.path.isdir(native(place.folder))  # noqa: PTH112 (which never raises)


def _upwards(place: Place) -> list[str]:
    folder = PurePath(place.folder)
    return [path.as_posix() for path in (folder, *folder.parents)]


def _name(place: Place) -> str:
    return place.root.rpartition("/")[2].lower().removesuffix(".git")
