"""Check what a caller wants remembered, mask it, and give it its id."""

import json
from collections.abc import Mapping
from datetime import timedelta
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.index.ids import record_id
from erstwhile.language.fields import checked_text, choice, label, storable
from erstwhile.language.instants import parse_duration
from erstwhile.language.secrets import mask_value
from erstwhile.store.records import Row, key_of
from erstwhile.types import Kind, Source, plain

FIELDS = (
    *("text", "at", "speaker", "session", "source", "kind", "scope", "ref"),
    *("supersedes", "caused_by", "ttl", "meta", "origin", "keys"),
)
IMPORT = "import"
MAX_META = 1_000_000
MAX_LINKS = 1_000
_FIELDS = frozenset(FIELDS)
LATEST = 221_845_392_000_000_000  # the year 9000
_LONGEST_CACHED = 1_000


class Draft(NamedTuple):
    """A checked row that has no number yet, with the ids that it links to and the keys that it is known by."""

    row: Row
    supersedes: tuple[str, ...] = ()
    caused_by: tuple[str, ...] = ()
    keys: tuple[int, ...] = ()
    dated: bool = False
    """Its time sets it apart even from a record with the same `ref`, as between two files that number rows alike."""
    elsewhere: tuple[int, ...] = ()
    """The keys that it would have left if it had been forgotten in another scope."""


def make_draft(engine: Engine, given: object, origin: str, now: int | None = None) -> Draft:
    """Read the arguments of `remember`. `origin` names the writer unless the row says where it came from."""
    if not isinstance(given, Mapping):
        raise InputError("row", f"expected a dict with a text, not {type(given).__name__}")
    if not _FIELDS.issuperset(given):
        unknown = next(name for name in given if name not in _FIELDS)
        raise InputError(f"{unknown!s:.80}", f"is not a field; the fields are {', '.join(FIELDS)}")
    get = given.get
    text = engine.masked_text("text", get("text"))
    recorded_at = now or engine.now()
    at = recorded_at if get("at") is None else engine.instant("at", get("at"))
    session, scope, ref = label("session", get("session")), engine.scope(get("scope")), label("ref", get("ref"))
    row = Row(
        n=0,
        id=record_id(scope, session, text, ref, at),
        at=at,
        speaker=engine.speaker(get("speaker")),
        session=session,
        source=_chosen("source", get("source"), Source.AGENT),
        kind=_chosen("kind", get("kind"), Kind.NOTE),
        scope=scope,
        ref=ref,
        origin=label("origin", get("origin"), 10_000) or origin,
        recorded_at=recorded_at,
        expires_at=None if get("ttl") is None else _expiry(at, get("ttl")),
        meta=_own_masked(engine, _meta(get("meta"))),
        text=text,
    )
    for guard in engine.guards:
        guard(row)
    # Keys hold across the store, so a bound caller's are made its own. An import has seen to that already.
    prefix = f"{engine.bound}\0" if engine.bound and origin != IMPORT else ""
    keys = tuple(key_of(prefix + name) for name in _texts("keys", get("keys")))
    return Draft(row, _texts("supersedes", get("supersedes")), _texts("caused_by", get("caused_by")), keys)


def _chosen(field: str, value: object, default: StrEnum) -> str:
    if value is None:
        return default.value
    options = type(default)
    return value if type(value) is str and value in _values(options) else choice(field, value, options).value


@cache
def _values(options: type[StrEnum]) -> frozenset[str]:
    return frozenset(option.value for option in options)


def _expiry(at: int, ttl: object) -> int:
    return min(at + parse_duration(ttl, field="ttl") // timedelta(microseconds=1), LATEST)


def _texts(field: str, value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    listed = value if isinstance(value, (list, tuple, set, frozenset)) else [value]
    if len(listed) > MAX_LINKS:
        raise InputError(field, f"{len(listed):,} entries is over the limit of {MAX_LINKS:,}")
    return tuple(dict.fromkeys([checked_text(field, item, 10_000) for item in listed]))


def _own_masked(engine: Engine, meta: str | None) -> str | None:
    if not (meta and engine.masker):
        return meta
    masked = _cleaned(engine.masker.data(json.loads(meta)))
    return checked_text("meta", json.dumps(masked, ensure_ascii=False), MAX_META)


def _meta(value: Any) -> str | None:
    if value is None or value == {}:
        return None
    if not isinstance(value, Mapping):
        raise InputError("meta", f"expected a dict, not {type(value).__name__}")
    if all(type(part) is str and len(part) <= _LONGEST_CACHED for pair in value.items() for part in pair):
        return _flat_meta(tuple(value.items()))
    return _meta_json(value)


@lru_cache(maxsize=32)
def _flat_meta(pairs: tuple[tuple[str, str], ...]) -> str:
    """Every turn of an imported conversation carries the same title or folder."""
    return _meta_json(dict(pairs))


def _meta_json(value: Mapping[Any, Any]) -> str:
    try:
        written = json.dumps(mask_value(_cleaned(plain(dict(value)))), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("meta", f"cannot be kept as JSON: {error}") from None
    return checked_text("meta", written, MAX_META)


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(name): _cleaned(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return storable(value) if isinstance(value, str) else value
