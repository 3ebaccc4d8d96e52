"""Choose what to forget, and see that nothing of it is left."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.ingest.turns import SPEAKERS
from erstwhile.language.fields import MAX_LABEL, checked_text, label, scope_path
from erstwhile.store import erasure, records, scopes, tombstones
from erstwhile.store.erasure import Entry
from erstwhile.types import Record
from erstwhile.upkeep.captured import discard_refused, settle
from erstwhile.upkeep.phrases import holding
from erstwhile.versions import standing
from erstwhile.versions.endings import end_replaced

if TYPE_CHECKING:
    from erstwhile.context.trace import Trace

PREVIEWED = 20


@dataclass(frozen=True, kw_only=True)
class Forgotten:
    """What `forget` deleted or, in a dry run, would."""

    records: int
    ids: tuple[str, ...]
    """Of those records, in said order."""
    agenda: int
    """Intentions, priorities, versions of working state and work items."""
    dry_run: bool
    preview: tuple[Record, ...] = ()
    """In a dry run, the first few records."""
    agenda_preview: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Selection:
    ids: tuple[str, ...]
    scope: str
    session: str | None
    origins: tuple[str, ...]
    search: Callable[[str], bool] | None


def forget(
    engine: Engine,
    trace: "Trace",
    ids: Sequence[object] = (),
    *,
    scope: str | None = None,
    session: str | None = None,
    origin: "str | os.PathLike[str] | None" = None,
    search: str | None = None,
    dry_run: bool = False,
) -> Forgotten:
    """Delete what meets every condition given. See `Memory.forget`, and docs/upkeep.md for what each one selects."""
    store, wanted = engine.store, _selection(ids, scope, session, origin, search)
    wanted = replace(wanted, scope=engine.scope(scope))
    settle(engine)
    with store.reading() if dry_run else store.writing():
        wanted = _with_paths(engine, wanted)
        numbers, agenda = erasure.with_derived(store, _records(engine, wanted), _agenda(engine, wanted))
        named = records.ids_of(store, numbers)
        result = Forgotten(
            records=len(numbers), ids=tuple(map(named.__getitem__, numbers)), agenda=len(agenda), dry_run=dry_run
        )
        if dry_run:
            return _previewed(engine, result, numbers, agenda)
        _erase(engine, trace, wanted, numbers, agenda)
    discard_refused(engine)
    erasure.scrub(store)
    return result


def _selection(ids: Sequence[object], scope: object, session: object, origin: object, search: object) -> _Selection:
    """Check the conditions. A blank one is an error: left out, it would widen the deletion."""
    origin = os.fspath(origin) if isinstance(origin, os.PathLike) else origin
    path = scope_path(scope)
    place = None if origin is None else checked_text("origin", origin, 10_000).rstrip("/\\")
    for field, given, read in (("scope", scope, path), ("session", session, session != ""), ("origin", origin, place)):
        if given is not None and not read:
            raise InputError(field, f"{given!r} names nothing in particular, so nothing was forgotten")
    if not ids and (scope, session, origin, search) == (None, None, None, None):
        raise InputError("ids", "say what to forget: ids, a scope, a session, an origin or a search")
    return _Selection(
        ids=tuple(dict.fromkeys(checked_text("ids", id, MAX_LABEL) for id in ids)),
        scope=path,
        session=label("session", session),
        origins=(place,) if place else (),
        search=None if search is None else holding(checked_text("search", search, MAX_LABEL)),
    )


def _with_paths(engine: Engine, wanted: _Selection) -> _Selection:
    """Read an origin that no record has as a path. Imported files are known by their absolute one."""
    if not wanted.origins or erasure.numbers_where(
        engine.store, erasure.matching(engine.bound, None, wanted.origins, ())
    ):
        return wanted
    path = os.path.realpath(os.path.expanduser(wanted.origins[0])).rstrip("/\\")  # noqa: PTH111 (which never raises)
    return replace(wanted, origins=(path,)) if path else wanted


def _records(engine: Engine, wanted: _Selection) -> list[int]:
    store = engine.store
    _require_ids(engine, wanted)
    numbers = erasure.numbers_where(store, erasure.matching(wanted.scope, wanted.session, wanted.origins, wanted.ids))
    for origin in wanted.origins:  # a renamed document's sections keep the name that they were first read under
        if ids := [id for id in erasure.sections_under(store, origin) if not wanted.ids or id in wanted.ids]:
            renamed = erasure.numbers_where(store, erasure.matching(wanted.scope, wanted.session, (), ids))
            numbers = list(dict.fromkeys([*renamed, *numbers]))
    if wanted.search is None:
        return numbers
    found = {row.n for row in records.rows_of(store, numbers) if wanted.search(_words(row))}
    return [number for number in numbers if number in found]


def _words(row: records.Row) -> str:
    """A record's text, its `meta` and its speaker's name. A role such as `user` names nobody."""
    speaker = [row.speaker] if row.speaker and row.speaker not in SPEAKERS.values() else []
    return "\n".join([row.text, *speaker, *erasure.strings(json.loads(row.meta or "null"))])


def _require_ids(engine: Engine, wanted: _Selection) -> None:
    """A mistyped id must not pass for a deletion. One that was forgotten before is fine."""
    store = engine.store
    held = {id for id, row in records.by_ids(store, wanted.ids).items() if scopes.contains(wanted.scope, row.scope)}
    if others := [id for id in wanted.ids if id not in held]:
        held = {entry.id for entry in erasure.entries(store, wanted.scope)}
        gone = tombstones.in_force(store, [records.key_of(id) for id in others], engine.bound)
        for id in others:
            if id not in held and records.key_of(id) not in gone:
                where = f" at or under {wanted.scope}" if wanted.scope else ""
                raise NotFoundError("id", f"there is no record {id!r:.80}{where}, so nothing was forgotten")


def _agenda(engine: Engine, wanted: _Selection) -> list[Entry]:
    if wanted.origins:
        return []
    ids = set(wanted.ids)
    return [
        entry
        for entry in erasure.entries(engine.store, wanted.scope)
        if (not ids or entry.id in ids)
        and wanted.session in (None, entry.session)
        and (wanted.search is None or wanted.search("\n".join(entry.texts)))
    ]


def _previewed(engine: Engine, result: Forgotten, numbers: list[int], agenda: list[Entry]) -> Forgotten:
    rows = records.by_numbers(engine.store, numbers[:PREVIEWED])
    shown = standing.described(engine, [rows[number] for number in numbers[:PREVIEWED]])
    texts = dict.fromkeys(entry.texts[0] for entry in agenda if entry.texts)
    return replace(result, preview=tuple(shown), agenda_preview=tuple(texts)[:PREVIEWED])


def _erase(engine: Engine, trace: "Trace", wanted: _Selection, numbers: list[int], agenda: list[Entry]) -> None:
    store = engine.store
    by_name = not wanted.ids and wanted.search is None
    whole = {"scope": wanted.scope or None, "session": wanted.session} if by_name and not wanted.origins else {}
    mentions = trace.scrub(records.rows_of(store, numbers), **whole)
    if wanted.search and not wanted.ids and not wanted.origins:
        mentions += erasure.erase_questions(store, wanted.scope, wanted.session, wanted.search)
    if by_name:
        mentions += erasure.erase_names(store, wanted.scope, wanted.session, wanted.origins)
    if numbers or agenda or mentions:
        end_replaced(store, numbers, engine.now())
        erasure.erase(store, numbers, agenda)
