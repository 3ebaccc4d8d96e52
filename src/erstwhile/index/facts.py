"""Which write to a fact holds, on both clocks. The answer does not depend on the order in which writes arrived."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from erstwhile.language.fields import MAX_LABEL, masked_name
from erstwhile.store import records, scopes
from erstwhile.store.facts import Claim
from erstwhile.store.protocol import Store
from erstwhile.types import Source

_AUTHORITY = {source.value: source.authority for source in Source}


@dataclass
class Span:
    """A claim's place in its key's history."""

    claim: Claim
    end: int | None
    """Its own `valid_to`, or when it was replaced if that is sooner."""
    replaced_by: Claim | None = None
    outranked_by: list["Span"] = field(default_factory=list)
    """The stronger claims to another value that were in force when this one began."""

    def covers(self, instant: int) -> bool:
        """Whether it had begun and not ended."""
        return self.claim.valid_from <= instant and (self.end is None or instant < self.end)

    @property
    def never_held(self) -> bool:
        """Whether a stronger claim stood against it from start to end."""
        return any(other.end is None or (self.end is not None and self.end <= other.end) for other in self.outranked_by)


def fact_key(value: object, field: str = "key") -> str:
    """A key as it is stored: as given, without the spaces around it."""
    return masked_name(field, value.strip() if isinstance(value, str) else value, MAX_LABEL)


def known(store: Store, claims: Sequence[Claim], now: int | None) -> list[Claim]:
    """Those claims that had been said by `now` and did not stand retired."""
    said = [claim for claim in claims if now is None or claim.at <= now]
    retired = records.retired(store, now, [claim.n for claim in said]) if said else set()
    return [claim for claim in said if claim.n not in retired]


def timeline(claims: Iterable[Claim]) -> list[Span]:
    """One key's claims in world-time order. Each ends those before it in its scope that are no stronger."""
    spans = []
    standing: dict[str, list[Span]] = defaultdict(list)
    for claim in sorted(claims, key=_order):
        span = Span(claim, claim.valid_to)
        stack = standing[claim.scope]  # strongest first
        while stack and _AUTHORITY[stack[-1].claim.source] <= _AUTHORITY[claim.source]:
            ended = stack.pop()
            if ended.end is None or claim.valid_from <= ended.end:
                ended.end, ended.replaced_by = claim.valid_from, claim
        span.outranked_by = [old for old in stack if old.covers(claim.valid_from) and old.claim.value != claim.value]
        stack.append(span)
        spans.append(span)
    return spans


def in_force(spans: Iterable[Span], as_of: int, scope: str = "") -> list[Span]:
    """The spans that cover `as_of`, for a read in `scope`; the first is the one that holds.

    The strongest wins, and among equals the nearest scope. Scopes under the reader's count only where neither its
    own nor any above has a value.
    """
    covering = [span for span in spans if span.covers(as_of)]
    inherited = [span for span in covering if scopes.contains(span.claim.scope, scope)]

    def precedence(span: Span) -> tuple[object, ...]:
        return _AUTHORITY[span.claim.source], len(span.claim.scope) if inherited else 0, _order(span.claim)

    return sorted(inherited or covering, key=precedence, reverse=True)


def holder(claims: Iterable[Claim], as_of: int, scope: str = "") -> Claim | None:
    """Which of one key's known claims holds at `as_of` for a read in `scope`."""
    return next((span.claim for span in in_force(timeline(claims), as_of, scope)), None)


def _order(claim: Claim) -> tuple[int, int, int]:
    return claim.valid_from, claim.at, claim.n
