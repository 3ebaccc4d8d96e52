"""Carry out here what the store that wrote an export has forgotten."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from erstwhile.index.engine import Engine
from erstwhile.store import activity, erasure, scopes, tombstones
from erstwhile.store.erasure import Entry
from erstwhile.store.records import Row
from erstwhile.store.tombstones import Tombstone
from erstwhile.types import present
from erstwhile.versions.endings import end_replaced


class Deletions(NamedTuple):
    """The tombstones to keep, and what goes with them."""

    tombstones: list[Tombstone]
    records: list[int]
    agenda: list[Entry]


def plan(engine: Engine, given: Sequence[Tombstone], scope: str | None) -> Deletions:
    """What another store's tombstones delete at or under `scope`; with None, nothing.

    A tombstone counts only if it is later than all that this store knows of its key. One of something that has to
    stay is not kept either, or the next export from here would delete that elsewhere.
    """
    store = engine.store
    # Format 1 put all of a store's tombstones in the export of one scope, and did not say whose they were.
    given = [one._replace(scope=one.scope or scopes.hashed(scope or "")) for one in given]
    ours = tombstones.under(store, [one.key for one in given])
    news: list[Tombstone] = []
    by_key: dict[int, list[Tombstone]] = defaultdict(list)
    for one in given:
        rivals = [other for other in ours.get(one.key, ()) if _are_rivals(one, other)]
        if all(one.at > other.at for other in rivals):
            news += [one, *(other._replace(at=one.at, lifted=1) for other in rivals if one.lifted)]
            by_key[one.key] += [] if one.lifted else [one]
    rows, entries = erasure.known_by(store, {key for key, found in by_key.items() if found})
    spared: set[Tombstone] = set()
    numbers, agenda = set(), []
    for key, row in rows:
        for one in (one for one in by_key[key] if one.covers(row)):
            if scope is not None and scopes.contains(scope, row.scope) and not _is_written_again(row, one):
                numbers.add(row.n)
            else:
                spared.add(one)
    for key, entry in entries:
        if scope is not None and scopes.contains(scope, entry.scope):
            agenda.append(entry)
        else:
            spared.update(by_key[key])
    kept = [one for one in news if one not in spared]
    return Deletions(kept, *erasure.with_derived(store, sorted(numbers), agenda))


def apply(engine: Engine, deletions: Deletions, scope: str) -> None:
    """Inside a write: keep the tombstones and delete. `erasure.scrub` must follow the commit."""
    store = engine.store
    if deletions.records or deletions.agenda:
        erasure.erase_questions(store, scope, None, lambda _: True)  # any of them may quote what goes
        activity.note_scrub(store, present())
        end_replaced(store, deletions.records, engine.now())
        erasure.erase(store, deletions.records, deletions.agenda)
    tombstones.save(store, deletions.tombstones)


def _are_rivals(given: Tombstone, ours: Tombstone) -> bool:
    """Whether two tombstones of one key are the same one, or say the opposite of one record."""
    same_record = given.author == ours.author or tombstones.ANYONE in (given.author, ours.author)
    return given[:3] == ours[:3] or (same_record and given.lifted != ours.lifted)


def _is_written_again(row: Row, tombstone: Tombstone) -> bool:
    """Whether somebody stored the record on purpose after it was forgotten. An import or a hook does not count."""
    origin = row.origin or ""
    is_copied = origin == "hook" or PurePosixPath(origin).is_absolute() or PureWindowsPath(origin).is_absolute()
    return row.recorded_at > tombstone.at and not is_copied
