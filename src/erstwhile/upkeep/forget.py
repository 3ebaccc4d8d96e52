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
from erstwhile.store import activity, erasure, records, scopes, tombstones
from erstwhile.store.erasure import Entry
from erstwhile.store.where import Where, parse_where
from erstwhile.types import Record, When
from erstwhile.upkeep.captured import discard_refused, settle
from erstwhile.upkeep.echoes import echoes_of
from erstwhile.upkeep.phrases import holding
from erstwhile.versions import standing
from erstwhile.versions.earlier import earlier_versions
from erstwhile.versions.endings import end_replaced

if TYPE_CHECKING:
    from erstwhile.context.trace import Trace

PREVIEWED = 20
MOST_FOLLOWED = 1_000
"""Records whose versions or echoes one call looks for."""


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
    where: Where
    before: int | None


def forget(
    engine: Engine,
    trace: "Trace",
    ids: Sequence[object] = (),
    *,
    scope: str | None = None,
    session: str | None = None,
    origin: "str | os.PathLike[str] | None" = None,
    search: str | None = None,
    where: object = None,
    before: When | None = None,
    versions: bool = False,
    echoes: bool = False,
    dry_run: bool = False,
) -> Forgotten:
    """Delete what meets every condition given. See `Memory.forget`, and docs/upkeep.md for what each one selects."""
    store, until = engine.store, engine.optional_instant("before", before)
    wanted = replace(_selection(ids, scope, session, origin, search, where, until), scope=engine.scope(scope))
    settle(engine)
    along = _along(engine, wanted, versions=versions, echoes=echoes) if versions or echoes else []
    with store.reading() if dry_run else store.writing():
        wanted = _with_paths(engine, wanted)
        chosen = _records(engine, wanted)
        chosen = erasure.numbers_where(store, ("n IN ?", [[*chosen, *along]])) if along else chosen
        numbers, agenda = erasure.with_derived(store, chosen, _agenda(engine, wanted))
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


def _selection(
    ids: Sequence[object],
    scope: object,
    session: object,
    origin: object,
    search: object,
    where: object,
    before: int | None,
) -> _Selection:
    """Check the conditions. A blank one is an error: left out, it would widen the deletion."""
    origin = os.fspath(origin) if isinstance(origin, os.PathLike) else origin
    path = scope_path(scope)
    place = None if origin is None else checked_text("origin", origin, 10_000).rstrip("/\\")
    tests = parse_where(where)
    conditions = ("scope", scope, path), ("session", session, session != ""), ("origin", origin, place)
    for field, given, read in (*conditions, ("where", where, tests)):
        if given is not None and not read:
            raise InputError(field, f"{given!r} names nothing in particular, so nothing was forgotten")
    if not ids and all(given is None for given in (scope, session, origin, search, where, before)):
        raise InputError("ids", "say what to forget: ids, a scope, a session, an origin, a search, where or before")
    return _Selection(
        ids=tuple(dict.fromkeys(checked_text("ids", id, MAX_LABEL) for id in ids)),
        scope=path,
        session=label("session", session),
        origins=(place,) if place else (),
        search=None if search is None else holding(checked_text("search", search, MAX_LABEL)),
        where=tests,
        before=before,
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
    numbers = _matching(engine, wanted, wanted.origins, wanted.ids)
    for origin in wanted.origins:  # a renamed document's sections keep the name that they were first read under
        if ids := [id for id in erasure.sections_under(store, origin) if not wanted.ids or id in wanted.ids]:
            numbers = list(dict.fromkeys([*_matching(engine, wanted, (), ids), *numbers]))
    if wanted.search is None:
        return numbers
    found = {row.n for row in records.rows_of(store, numbers) if wanted.search(_words(row))}
    return [number for number in numbers if number in found]


def _matching(engine: Engine, wanted: _Selection, origins: Sequence[str], ids: Sequence[str]) -> list[int]:
    condition, values = erasure.matching(wanted.scope, wanted.session, origins, ids)
    selected = (condition, values) if wanted.before is None else (f"{condition} AND at < ?", [*values, wanted.before])
    if wanted.where:
        selected = "n IN ?", [wanted.where.numbers(engine.store, selected)]
    return erasure.numbers_where(engine.store, selected)


def _along(engine: Engine, wanted: _Selection, *, versions: bool, echoes: bool) -> list[int]:
    """What goes with the selected records. It can take the models, so it is found before the write lock is taken."""
    store = engine.store
    with store.reading():
        numbers = _records(engine, _with_paths(engine, wanted))
        if len(numbers) > MOST_FOLLOWED:
            field = "versions" if versions else "echoes"
            raise InputError(field, f"{len(numbers):,} records are selected, over the limit of {MOST_FOLLOWED:,}")
        older = list(earlier_versions(engine, list(records.rows_of(store, numbers)))) if versions else []
        return older + (echoes_of(engine, list(records.rows_of(store, numbers + older))) if echoes else [])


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
    if wanted.origins or wanted.where:
        return []
    ids = set(wanted.ids)
    return [
        entry
        for entry in erasure.entries(engine.store, wanted.scope)
        if (not ids or entry.id in ids)
        and (wanted.before is None or entry.at < wanted.before)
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
    unfiltered = not wanted.ids and not wanted.where
    by_name = unfiltered and wanted.search is None and wanted.before is None
    whole = {"scope": wanted.scope or None, "session": wanted.session} if by_name and not wanted.origins else {}
    log = trace.within(wanted.scope) if wanted.scope else trace  # a sibling's questions never saw these records
    mentions = log.scrub(records.rows_of(store, numbers), **whole)
    if unfiltered and not wanted.origins:
        if wanted.search:
            mentions += erasure.erase_questions(store, wanted.scope, wanted.session, wanted.search)
        elif wanted.before is not None:
            mentions += activity.drop_before(store, wanted.scope, wanted.session, wanted.before)
    if by_name:
        mentions += erasure.erase_names(store, wanted.scope, wanted.session, wanted.origins)
    if numbers or agenda or mentions:
        end_replaced(store, numbers, engine.now())
        erasure.erase(store, numbers, agenda)
