"""State triggers: a comparison with a keyed fact. It is data from end to end, and never run as code."""

import json
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from erstwhile.agenda.schedule import NEVER
from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import storable
from erstwhile.language.secrets import mask_value
from erstwhile.language.secrets.masker import Masker
from erstwhile.store import facts, intentions, scopes
from erstwhile.store.facts import Claim
from erstwhile.store.intentions import ALWAYS, HELD, Change, Row
from erstwhile.types import present
from erstwhile.versions.facts import fact_key, in_force, known, timeline

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **{"==": operator.eq, "!=": operator.ne, "<=": operator.le},
    **{">=": operator.ge, "<": operator.lt, ">": operator.gt},
}
MAX_VALUE = 10_000
_EQUALITIES = ("==", "!=")
_BACK_DATED = 60_000_000


def checked(when: object, masker: Masker) -> tuple[str, str, str]:
    """The key, the operator and the value, as JSON, of a caller's condition."""
    if not isinstance(when, Mapping) or set(when) | {"op"} != {"key", "op", "value"}:
        raise InputError("when", 'expected a dict such as {"key": "disk", "op": ">", "value": 90}')
    key, op, value = fact_key(when["key"], "when"), when.get("op", "=="), when["value"]
    if not isinstance(op, str) or op not in OPERATORS:
        raise InputError("when", f"the operator {op!r:.40} is not one of {', '.join(OPERATORS)}")
    if op not in _EQUALITIES and not (isinstance(value, str) or _is_number(value)):
        raise InputError("when", f"{op} needs a number or text to compare with, not {type(value).__name__}")
    try:
        written = storable(json.dumps(value, ensure_ascii=False, allow_nan=False))
        if len(written) > MAX_VALUE:
            raise ValueError(f"{len(written):,} characters is over the limit of {MAX_VALUE:,}")
        (masked,) = mask_value({key: json.loads(written)}).values()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("when", f"the value cannot be kept as JSON: {error}") from None
    return key, op, json.dumps(masker.data(masked), ensure_ascii=False)


def compare(actual: Any, op: str, wanted: Any) -> bool:
    """Text that spells a number counts as that number. Values of kinds that have no order are never less or more."""
    left, right = _number(actual), _number(wanted)
    texts = isinstance(actual, str) and isinstance(wanted, str)
    if left is not None and right is not None and not (texts and op in _EQUALITIES):
        return OPERATORS[op](left, right)
    if op in _EQUALITIES:
        return (actual == wanted and isinstance(actual, bool) == isinstance(wanted, bool)) == (op == "==")
    return texts and left is None and right is None and OPERATORS[op](actual, wanted)


def first_held(engine: Engine, rows: Sequence[Row], checked_to: Mapping[str, int], settled: int) -> Iterator[Change]:
    """The first moment, past or expected, at which each condition holds, going on from the write last checked.

    Writes up to the number `settled` have been checked for every intention.
    """
    store, last, unchecked = engine.store, facts.last_number(engine.store), defaultdict(list)
    for claim in facts.by_numbers(store, intentions.facts_after(store, settled)):
        unchecked[claim.key].append(claim)

    @cache
    def live(key: str, scope: str, checked: int) -> tuple[int, list[Claim]]:
        """When the last check was made, and the claims that can hold from then on, in the order written."""
        new = [one for one in unchecked[key] if one.n > checked and scopes.sees(scope, one.scope)]
        since = min(max((one.recorded_at for one in facts.by_numbers(store, [checked])), default=ALWAYS), present())
        found = facts.around_instant(store, facts.samples(store, key, scope), since, None)
        for like in {(claim.scope, claim.source): claim for claim in found}.values():
            # Back-dated writes may have come since, so go back far enough to pass them all.
            earlier = facts.series(store, like, None, since, count=len(new) + 1, back=True)
            found += facts.by_numbers(store, earlier + facts.series(store, like, None, since))
        return since, known(store, sorted({*found, *new}), None)

    for row in rows:
        checked = checked_to.get(row.id, last)
        since, claims = live(row.fact_key or "", row.scope, checked)
        if claims and (held := _replay(row, claims, checked, since)):
            yield held


def _replay(row: Row, claims: Sequence[Claim], checked_to: int, since: int) -> Change | None:
    """Go through the writes one at a time, so that a value that came and went is still seen."""
    wanted = json.loads(row.fact_value or "null")
    standing = [claim for claim in claims if claim.n <= checked_to]
    start = max([row.at, since, *(claim.recorded_at for claim in standing)])
    for coming in [*claims[len(standing) :], None]:
        end, spans = coming.recorded_at if coming else NEVER, timeline(standing)
        edges = {edge for span in spans for edge in (span.claim.valid_from, span.end) if edge and start < edge < end}
        for moment in (start, *sorted(edges)):
            for span in in_force(spans, moment, row.scope)[:1]:
                if compare(json.loads(span.claim.value), row.fact_op or "==", wanted):
                    return Change(row.id, HELD, moment, moment if moment > start else _own_time(span.claim))
        if coming:
            start = max(start, end)
            standing = [one.claim for one in spans if not (one.replaced_by and (one.end or 0) <= start)] + [coming]
    return None


def _own_time(claim: Claim) -> int:
    said = max(claim.at, claim.valid_from)
    return said if claim.recorded_at - said > _BACK_DATED else ALWAYS


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value if _is_number(value) else None
    try:
        number = int(value) if value.strip().isdecimal() else float(value)
    except ValueError:
        return None
    return number if isinstance(number, int) or math.isfinite(number) else None
