"""Filters on `meta`. They are tested in Python, so both databases agree; SQL only passes over what cannot match."""

import json
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from erstwhile.errors import InputError
from erstwhile.language.fields import storable
from erstwhile.language.secrets import mask_value
from erstwhile.store.scopes import Condition
from erstwhile.types import plain

if TYPE_CHECKING:
    from erstwhile.store.protocol import Store
    from erstwhile.store.records import Row

MAX_TESTS, MAX_VALUES, MAX_CHARACTERS = 100, 10_000, 10_000
_RANGES = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = ("eq", "ne", "in", "nin", *_RANGES)
_TYPES = {bool: "boolean", int: "number", float: "number", str: "text", type(None): "null"}
_MOST_SOUGHT, _LONGEST_SOUGHT = 4, 200

Value = tuple[str, Any]
"""A JSON scalar with its type, which keeps `True` apart from 1 in a comparison and in a cache's key."""


class _Test(NamedTuple):
    key: str
    among: frozenset[Value] | None
    """None where only `bounds` count."""
    bounds: tuple[tuple[str, Value], ...] = ()
    negated: bool = False

    def passes(self, meta: Mapping[str, Any]) -> bool:
        held = meta.get(self.key, [])
        items = held if isinstance(held, list) else [held]
        return self.negated != any(self._accepts((_TYPES[type(one)], one)) for one in items if type(one) in _TYPES)

    def _accepts(self, value: Value) -> bool:
        if self.among is not None:
            return value in self.among
        return all(value[0] == kind and _RANGES[name](value[1], bound) for name, (kind, bound) in self.bounds)

    def sought(self) -> list[str]:
        """Texts of which the JSON of a `meta` that passes holds one. Empty where nothing is sure to be there."""
        values = [value for _, value in self.among or ()]
        for texts in () if self.negated else (values, [self.key]):
            if 0 < len(texts) <= _MOST_SOUGHT and all(map(_has_one_spelling, texts)):
                return sorted(f'"{text}"' for text in texts)
        return []


@dataclass(frozen=True)
class Where:
    """A checked filter: tests that must all pass. With none it is false, and lets every record through."""

    tests: tuple[_Test, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tests)

    def passes(self, row: "Row") -> bool:
        """Whether a record's `meta` meets the filter."""
        return not self.tests or self._accepts(row.meta)

    def narrowed(self, selected: Condition) -> Condition:
        """A condition on records, without most of those that fail the filter. The rest still need `passes`."""
        condition, values = selected
        for texts in filter(None, map(_Test.sought, self.tests)):
            condition += " AND (" + " OR ".join(["meta LIKE ?"] * len(texts)) + ")"
            values = [*values, *(f"%{text}%" for text in texts)]  # a wildcard in the text only lets more through
        return condition, values

    def numbers(self, store: "Store", selected: Condition) -> list[int]:
        """The selected records that meet the filter, in no order."""
        condition, values = self.narrowed(selected)
        accepts = cache(self._accepts)
        return [n for n, meta in store.rows(f"SELECT n, meta FROM records WHERE {condition}", *values) if accepts(meta)]

    def _accepts(self, meta: str | None) -> bool:
        held = json.loads(meta) if meta else {}
        return all(test.passes(held) for test in self.tests)


def parse_where(given: object) -> Where:
    """Read a caller's `where=`. None and `{}` filter nothing."""
    if given is None:
        return Where()
    if not isinstance(given, Mapping):
        raise InputError("where", f"expected a dict such as {{'topic': 'billing'}}, not {type(given).__name__}")
    if len(given) > MAX_TESTS:
        raise InputError("where", f"{len(given):,} keys is over the limit of {MAX_TESTS}")
    return Where(tuple(test for key, wanted in given.items() for test in _tests(key, wanted)))


def _tests(key: object, wanted: object) -> list[_Test]:
    if not isinstance(key, str):
        raise InputError("where", f"the key {key!r:.80} is not text")
    key = storable(key)
    if not isinstance(wanted, Mapping):
        wanted = {"in" if _is_list(wanted) else "eq": wanted}
    if not wanted:
        raise _refusal(key, f"{{}} holds no operator; use {', '.join(OPERATORS)}")
    tests, bounds = [], []
    for name, operand in wanted.items():
        if name in _RANGES:
            bounds.append((name, _value(key, operand)))
        elif name in OPERATORS:
            tests.append(_Test(key, _among(key, name, operand), negated=name in ("ne", "nin")))
        else:
            raise _refusal(key, f"{name!r:.80} is not an operator; use {', '.join(OPERATORS)}")
    if bounds and {kind for _, (kind, _) in bounds} not in ({"number"}, {"text"}):
        raise _refusal(key, f"{' and '.join(name for name, _ in bounds)}: a range is of numbers, or of texts or dates")
    return [*tests, _Test(key, None, tuple(bounds))] if bounds else tests


def _among(key: str, name: str, operand: Any) -> frozenset[Value]:
    takes_list = name in ("in", "nin")
    if _is_list(operand) != takes_list:
        raise _refusal(key, f"{name} takes {'a list' if takes_list else 'one value'}, not {type(operand).__name__}")
    if takes_list and len(operand) > MAX_VALUES:
        raise _refusal(key, f"{len(operand):,} values is over the limit of {MAX_VALUES:,}")
    values = frozenset(_value(key, one) for one in (operand if takes_list else [operand]))
    # Masking the filter too would make one secret match every other.
    if any(mask_value({key: value}) != {key: value} for _, value in values):
        raise InputError("where", f"{mask_value(key)!r:.80}: such a value is masked as a secret, so none can match it")
    return values


def _value(key: str, given: object) -> Value:
    value = plain(given)  # as `meta` is written: a date becomes its ISO text
    kind = next((name for known, name in _TYPES.items() if isinstance(value, known)), None)
    if kind is None or (isinstance(value, float) and not math.isfinite(value)):
        shown = value if kind else type(given).__name__
        raise _refusal(key, f"expected text, a number, a date, a boolean or None, not {shown}")
    if kind == "text" and len(value) > MAX_CHARACTERS:
        raise _refusal(key, f"{len(value):,} characters is over the limit of {MAX_CHARACTERS:,}")
    return kind, storable(value) if kind == "text" else value


def _refusal(key: str, problem: str) -> InputError:
    return InputError("where", f"{key!r:.80}: {problem}")


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)


def _has_one_spelling(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _LONGEST_SOUGHT and json.dumps(text) == f'"{text}"'
