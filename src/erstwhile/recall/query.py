"""Check the arguments of a recall."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from erstwhile import features
from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import checked_text, choice, label, whole_number
from erstwhile.language.instants import is_whole_day
from erstwhile.store.protocol import View
from erstwhile.store.where import parse_where
from erstwhile.types import Kind, Source, from_micros, to_micros

MAX_QUESTION = 10_000
MAX_HITS = 1_000


@dataclass(frozen=True)
class Query:
    """A checked question. Instants are in microseconds, and `between` is half-open."""

    question: str
    view: View
    k: int = 10
    as_of: int | None = None
    between: tuple[int, int] | None = None
    paths: frozenset[str] | None = None
    history: bool = True
    deep: bool = False
    answering: bool = False
    """Whether it comes from an agent in the middle of its turn."""
    unseen: frozenset[int] = frozenset()
    """Records that cannot be hits."""
    prompt: bool = False
    """Whether it is a prompt, which may order or tell as well as ask."""


def make_query(
    engine: Engine,
    question: object,
    *,
    k: object = 10,
    now: object = None,
    as_of: object = None,
    between: object = None,
    scope: object = None,
    speaker: object = None,
    source: object = None,
    kind: object = None,
    session: object = None,
    where: object = None,
    paths: str | Iterable[str] | None = None,
    history: bool = True,
    deep: bool = False,
    answering: bool = False,
) -> Query:
    """Read the arguments of `Memory.recall`. Each filter takes one value or several."""
    view = View(
        scope=engine.scope(scope),
        now=engine.optional_instant("now", now),
        speakers=tuple(name.casefold() for name in filter(None, map(engine.speaker, several(speaker)))),
        sources=tuple(choice("source", one, Source).value for one in several(source)),
        kinds=tuple(choice("kind", one, Kind).value for one in several(kind)),
        sessions=_labels("session", session),
        where=parse_where(where),
    )
    chosen = None if paths is None else features.names("paths", paths, features.PATHS)
    if chosen is not None and not chosen:
        raise InputError("paths", f"is empty; name some of {', '.join(features.PATHS)}")
    return Query(
        question=checked_text("question", question, MAX_QUESTION),
        view=view,
        k=whole_number("k", k, 1, MAX_HITS),
        as_of=None if as_of is None else last_instant(engine, "as_of", as_of),
        between=None if between is None else read_between(engine, between),
        paths=chosen,
        history=bool(history),
        deep=bool(deep),
        answering=bool(answering),
    )


def last_instant(engine: Engine, field: str, value: object) -> int:
    """A time in microseconds, where a bare date stands for the end of that day."""
    instant = engine.instant(field, value)
    if not is_whole_day(value):
        return instant
    zone = engine.settings.zone
    following = from_micros(instant).astimezone(zone).date() + timedelta(days=1)
    return to_micros(datetime.combine(following, datetime.min.time(), zone)) - 1


def read_between(engine: Engine, value: object) -> tuple[int, int]:
    """A caller's start and end as a half-open span."""
    if not isinstance(value, list | tuple) or len(value) != 2 or value[0] is value[1] is None:
        raise InputError("between", "expected a start and an end, such as ('2026-03-01', '2026-03-31')")
    start = engine.instant("between", "1000-01-02" if value[0] is None else value[0])
    end = last_instant(engine, "between", "8999-12-30" if value[1] is None else value[1])
    if end < start:
        raise InputError("between", f"ends ({value[1]}) before it starts ({value[0]})")
    return start, end + 1


def several(value: object) -> list[object]:
    """An argument that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _labels(field: str, value: object) -> tuple[str, ...]:
    return tuple(filter(None, (label(field, one) for one in several(value))))
