"""What waits to be written to the log, and how it is written."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from erstwhile.context import usage
from erstwhile.errors import MaskError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import storable
from erstwhile.language.secrets import mask
from erstwhile.language.terms import terms
from erstwhile.recall.query import Query
from erstwhile.store import activity, records
from erstwhile.store.activity import ACTION, MEMORIES, RECALL, Item, QueryRow
from erstwhile.store.protocol import Store, View
from erstwhile.types import DAY, from_micros, present

MOST_QUERIES = 10_000
KEPT_FOR = 90 * DAY


class Asked(NamedTuple):
    """A recall or a turn. The query is masked and laid out only when it is written, off the reader's time."""

    at: int
    kind: str
    query: Query
    session: str | None
    verdict: str | None
    items: Sequence[Item]


class Marked(NamedTuple):
    """Marks set on a session."""

    at: int
    session: str
    scope: str
    names: Sequence[str]


Entry = Asked | Marked | usage.Observed


def write(engine: Engine, entries: Sequence[Entry]) -> None:
    """Write a batch, in order, inside a transaction."""
    store = engine.store
    scrubbed = activity.scrubbed_at(store)
    for entry in entries:
        if isinstance(entry, usage.Observed):
            usage.label_turn(store, entry)
        elif entry.at <= scrubbed:
            continue
        elif isinstance(entry, Marked):
            activity.set_marks(store, entry.session, entry.scope, entry.names, entry.at)
        elif entry.at < scrubbed + DAY and _has_unseen_words(store, entry.query):
            if entry.kind == RECALL:  # the reply check must still know that there was a search
                activity.note_search(store, entry.query.view.scope, entry.at)
        elif _results_remain(store, entry):
            try:
                activity.add(store, _row(engine, entry), entry.items)
            except MaskError as error:
                engine.warn_once(f"a question was left out of the log: {error}")
    activity.prune(store, MOST_QUERIES, present() - KEPT_FOR)


def _has_unseen_words(store: Store, query: Query) -> bool:
    """Whoever forgets a thing then looks for it, to check. That must not write its words back."""
    asked = terms(" ".join([query.question, *(query.view.speakers or ())]))
    return not all(store.search(View(query.view.scope)).frequencies(list(set(asked))))


def _results_remain(store: Store, asked: Asked) -> bool:
    """A read that overlapped a `forget` can be later than the scrub and still have seen what was forgotten."""
    ids = {item.item for item in asked.items if item.block in (RECALL, MEMORIES) or asked.kind == ACTION}
    return len(records.numbers_of(store, list(ids))) == len(ids)


def _row(engine: Engine, asked: Asked) -> QueryRow:
    query = asked.query
    options = json.dumps(_options(query), ensure_ascii=False)
    question = storable(engine.masker(mask(storable(query.question))))
    id = f"{asked.at:014x}{os.urandom(3).hex()}"  # rising, so that the tables grow at their ends
    return QueryRow(id, asked.at, asked.kind, query.view.scope, asked.session, question, options, asked.verdict)


def _options(query: Query) -> dict[str, Any]:
    """The arguments of `Memory.recall` that would ask the same again, leaving out the defaults."""
    view, default = query.view, Query("", query.view)
    lists = {"speaker": view.speakers, "source": view.sources, "kind": view.kinds, "session": view.sessions}
    options: dict[str, Any] = {name: list(values) for name, values in lists.items() if values}
    for name in ("k", "history", "deep"):
        if getattr(query, name) != getattr(default, name):
            options[name] = getattr(query, name)
    for name, instant in (("now", view.now), ("as_of", query.as_of)):
        if instant is not None:
            options[name] = from_micros(instant).isoformat()
    if query.between:
        options["between"] = [from_micros(edge).isoformat() for edge in (query.between[0], query.between[1] - 1)]
    if query.paths:
        options["paths"] = sorted(query.paths)
    return options
