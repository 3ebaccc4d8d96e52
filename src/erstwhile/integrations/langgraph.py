"""A LangGraph store. Each namespace is a scope, and each item is a session whose records are its versions."""

import asyncio
import json
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import Any
from urllib.parse import quote

from erstwhile.errors import InputError
from erstwhile.index import writer
from erstwhile.index.drafts import LATEST
from erstwhile.integrations import sessions
from erstwhile.integrations.asynchronous import AsyncMemory
from erstwhile.language.fields import choice
from erstwhile.language.secrets import mask, mask_value
from erstwhile.memory import Memory
from erstwhile.recall.query import MAX_HITS, MAX_QUESTION
from erstwhile.store import records, scopes
from erstwhile.store.outbox import Outbox
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import Source, from_micros, plain, present

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        TTLConfig,
        get_text_at_path,
    )
except ImportError as error:
    raise ImportError("this needs LangGraph: install erstwhile with its `langgraph` extra") from error

_ORIGIN = "langgraph"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class ErstwhileStore(BaseStore):
    """Keeps items under `scope`, by default `langgraph` under the memory's own.

    A `query` is answered by `recall`, so no embeddings need setting up. Putting a key again supersedes its earlier
    value. Deleting forgets every version for good, which rewrites the store's file; with `forget=False` it retires
    them, which is quick. `ttl` gives the defaults `default_ttl` and `refresh_on_read`.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        scope: str | None = None,
        source: str = "agent",
        forget: bool = True,
        ttl: TTLConfig | None = None,
    ) -> None:
        memory = sessions.within(memory)
        if scope is None:
            scope = f"{memory.scope}/langgraph" if memory.scope else "langgraph"
        self.memory, self.ttl_config = sessions.within(memory, scope), ttl
        self._scope, self._source, self._forget = self.memory.engine.bound, choice("source", source, Source), forget
        self._reads: Outbox[tuple[int, int]] = Outbox(memory.engine.store, partial(_extend, memory.engine.store))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations in order."""
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """`batch`, in a worker thread."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            rows = [row for row in self._latest(op.namespace, op.key) if _is_live(row)]
            self._refresh(op, rows)
            return _item(rows[0]) if rows else None
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        if op.value is None:
            sessions.clear(self.memory, *self._place(op.namespace, op.key), forget=self._forget)
        else:
            self._put(op, op.value)
        return None

    def _refresh(self, op: GetOp | SearchOp, rows: Sequence[Row]) -> None:
        """Start the lifetimes again. A read does not wait for another writer: then this is done a moment later."""
        for row in rows:
            if op.refresh_ttl and row.expires_at is not None:
                self._reads.put((row.n, present()))
        self._reads.flush(0)

    def _path(self, namespace: Sequence[str]) -> str:
        """A label may hold a slash or a space, so it is escaped to stay one level."""
        if "" in namespace:
            raise InputError("namespace", f"{tuple(namespace)!r:.80} has an empty label")
        levels = [self._scope, *(quote(label, safe="@:", errors="surrogatepass") for label in namespace)]
        return self.memory.engine.scope("/".join(filter(None, levels)), "namespace")

    def _place(self, namespace: Sequence[str], key: str) -> tuple[str, str]:
        return self._path(namespace), f"item-{sessions.name_for(self._scope, *namespace, key)}"

    def _latest(self, namespace: Sequence[str], key: str) -> list[Row]:
        return sessions.last_rows(self.memory, *self._place(namespace, key), 1)

    def _put(self, op: PutOp, value: Mapping[str, Any]) -> None:
        (scope, session), earlier = self._place(op.namespace, op.key), self._latest(op.namespace, op.key)
        at = sessions.next_instant(earlier)
        created = next((_item(row).created_at for row in earlier if _is_live(row)), at)
        engine = self.memory.engine
        if engine.masker:
            value = engine.masker.data(mask_value(plain(dict(value))))
        text = "" if op.index is False else mask(_text(value, op.index)).strip()
        meta = {"namespace": op.namespace, "name": op.key, "value": dict(value), "created": created}
        row = {
            **{"text": text or f"item {op.key}", "meta": meta | {"ranked": bool(text)}, "source": self._source},
            **{"supersedes": [row.id for row in earlier], "ttl": None if op.ttl is None else 60 * op.ttl},
            **{"at": at, "scope": scope, "session": session},
        }
        writer.write_one(engine.premasked(), row, origin=_ORIGIN)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        """Ranked items, then those that the ranking did not reach, last updated first and with no score."""
        scope, seen = self._path(op.namespace_prefix), set()

        def wanted() -> Iterator[tuple[Row, SearchItem]]:
            ranked = self._ranked(op, scope) if op.query and op.query.strip() else ()
            for row, score in chain(ranked, ((row, None) for row in self._live(scope))):
                item = _item(row)
                if row.n not in seen and _matches(item.value, op.filter or {}):
                    seen.add(row.n)
                    yield row, SearchItem(item.namespace, item.key, item.value, item.created_at, item.updated_at, score)

        found = list(islice(wanted(), op.offset, op.offset + op.limit))
        self._refresh(op, [row for row, _ in found])
        return [item for _, item in found]

    def _ranked(self, op: SearchOp, scope: str) -> Iterator[tuple[Row, float]]:
        # Old versions, other writers' records and the filter all thin the hits out.
        k = min(MAX_HITS, (300 if op.filter else 50) + 2 * (op.offset + op.limit))
        hits = self.memory.recall((op.query or "").strip()[:MAX_QUESTION], scope=scope, k=k).hits
        for hit in sorted(hits, key=lambda hit: -hit.score):
            if hit.origin == _ORIGIN and hit.meta.get("ranked") and scopes.contains(scope, hit.scope or ""):
                latest = sessions.last_rows(self.memory, hit.scope or "", hit.session or "", 1)
                yield from ((row, hit.score) for row in latest if row.id == hit.id and _is_live(row))

    def _live(self, scope: str) -> Iterator[Row]:
        """The last version of each item at or under a scope, last updated first."""
        store, seen, after = self.memory.engine.store, set(), None
        while rows := records.page(store, scopes.at_or_under(scope), 500, after, backwards=True):
            after = rows[-1].at, rows[-1].n
            for row in sessions.unretired(self.memory, [row for row in rows if row.origin == _ORIGIN]):
                if row.session not in seen and _is_live(row):
                    yield row
                seen.add(row.session)

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        every = {_item(row).namespace for row in self._live(self._scope)}
        fitting = (one for one in every if all(_fits(one, condition) for condition in op.match_conditions or ()))
        return sorted({one[: op.max_depth] for one in fitting})[op.offset : op.offset + op.limit]


def _is_live(row: Row) -> bool:
    return row.expires_at is None or row.expires_at > present()


def _extend(store: Store, reads: Sequence[tuple[int, int]]) -> None:
    """Inside a write: let each record live for as long after it was read as it was first given."""
    times = dict(reads)
    for row in records.by_numbers(store, list(times)).values():
        meta = json.loads(row.meta or "{}")
        lifetime = meta.setdefault("lifetime", float((row.expires_at or 0) - row.at))
        if row.expires_at and (expiry := min(times[row.n] + int(lifetime), LATEST)) > row.expires_at:
            records.amend(store, row.n, store.clock.later(), expiry, json.dumps(meta, ensure_ascii=False))


def _item(row: Row) -> Item:
    meta = json.loads(row.meta or "{}")
    times = {"created_at": datetime.fromisoformat(meta["created"]), "updated_at": from_micros(row.at)}
    return Item(value=meta["value"], key=meta["name"], namespace=tuple(meta["namespace"]), **times)


def _text(value: Mapping[str, Any], paths: Sequence[str] | None) -> str:
    """What a query is matched against: the fields named, else a lone text as it is, else each field on a line."""
    if paths:
        return "\n".join(text for path in paths for text in get_text_at_path(dict(value), path)).strip()
    if len(value) == 1 and isinstance(only := next(iter(value.values())), str):
        return only.strip()
    written = (
        one if isinstance(one, str) else json.dumps(one, ensure_ascii=False, default=str) for one in value.values()
    )
    return "\n".join(f"{name}: {text}" for name, text in zip(value, written, strict=True))


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    length = len(condition.path)
    part = namespace[:length] if condition.match_type == "prefix" else namespace[len(namespace) - length :]
    return len(namespace) >= length and all(want in ("*", own) for want, own in zip(condition.path, part, strict=True))


def _matches(value: Any, wanted: Any) -> bool:
    """LangGraph's filters: equality, nested fields, and `$eq`, `$ne`, `$gt`, `$gte`, `$lt` and `$lte`."""
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_holds(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(_matches(value.get(name), one) for name, one in wanted.items())


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InputError("filter", f"{name!r:.80} is not one of $eq, $ne, {', '.join(_ORDERINGS)}")
    with suppress(TypeError, ValueError, OverflowError):  # as in LangGraph, "10" is more than 9
        if isinstance(value, str) or isinstance(operand, str):
            value, operand = float(value), float(operand)
    try:
        return bool(_ORDERINGS[name](value, operand))
    except TypeError:  # the field is missing, or holds another type
        return False
