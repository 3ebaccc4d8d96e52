"""Fetch records without a question: one by its id or `ref`, or many in the order said."""

from collections.abc import Iterator
from itertools import islice

from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import choice, label, whole_number
from erstwhile.recall.query import read_between, several
from erstwhile.store import records, scopes
from erstwhile.store.records import Row
from erstwhile.store.where import parse_where
from erstwhile.types import Kind, Record, Source
from erstwhile.versions import standing

_MOST_NAMED = 3


def find(engine: Engine, id: object, ref: object, scope: object) -> Row | None:
    """The record with this id, or else the newest version under this `ref`, if a read in `scope` sees one."""
    if (id is None) == (ref is None):
        raise InputError("id", "give either an id or a ref")
    reader, field, given = engine.scope(scope), *(("id", id) if ref is None else ("ref", ref))
    with engine.store.reading():
        if isinstance(id, str) and (row := engine.find(id, reader)):
            return row
        if (name := label(field, given)) is None:
            raise InputError(field, "is empty; give at least one visible character")
        holders = records.scopes_with_ref(engine.store, name, reader)
        if reader in holders:
            holders = [reader]
        elif all(scopes.contains(holder, reader) for holder in holders):
            holders = holders[-1:]  # the nearest of those above
        if len(holders) > 1:
            named = ", ".join(holder or "the root" for holder in holders[:_MOST_NAMED])
            more = ", ..." * (len(holders) > _MOST_NAMED)
            raise InputError(field, f"the ref {name!r:.80} is used in {named}{more}; name the scope")
        return records.by_ref(engine.store, name, holders[0]) if holders else None


def require(engine: Engine, id: object, ref: object, scope: object) -> Row:
    """`find`, where a missing record is an error."""
    if row := find(engine, id, ref, scope):
        return row
    raise NotFoundError("id" if ref is None else "ref", f"there is no record {id if ref is None else ref!r:.80}")


def listed(
    engine: Engine,
    *,
    scope: object,
    session: object,
    kind: object,
    source: object,
    between: object,
    where: object,
    limit: object,
    after: object,
    newest_first: bool,
) -> Iterator[Record]:
    """See `Memory.records`. The arguments are checked at once, and the records read a page at a time."""
    store, reader, wanted = engine.store, engine.scope(scope), parse_where(where)
    most = None if limit is None else whole_number("limit", limit, 0, 10**9)
    start = None if after is None else engine.require(after, reader, "after")
    since, stop = (None, None) if between is None else read_between(engine, between)
    name, sort = label("session", session), None if kind is None else choice("kind", kind, Kind).value
    condition, values = records.selection(
        since=since, until=None if stop is None else stop - 1, session=name, kind=sort
    )
    if sources := [choice("source", one, Source).value for one in several(source)]:
        condition, values = f"{condition} AND source IN ?", [*values, sources]
    places = records.apart(store, reader) if name is None else [scopes.visible_from(reader)]
    parts = [wanted.narrowed((f"{place} AND {condition}", [*own, *values])) for place, own in places]
    size = min(most, records.PAGE) if most and not wanted else records.PAGE
    pages = records.pages(store, *parts, after=start and (start.at, start.n), backwards=bool(newest_first), size=size)
    passing = (list(filter(wanted.passes, rows)) for rows in pages)
    return islice((record for rows in passing if rows for record in standing.described(engine, rows)), most)
