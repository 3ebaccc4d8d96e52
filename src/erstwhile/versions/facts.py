"""Which write to a fact holds, on both clocks. The answer does not depend on the order in which writes arrived."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from erstwhile.language.fields import MAX_LABEL, masked_name
from erstwhile.store import endings, facts, records, scopes
from erstwhile.store.facts import Claim
from erstwhile.store.protocol import Store
from erstwhile.types import Source

AUTHORITY = {source.value: source.authority for source in Source}


@dataclass(slots=True)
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
    """Those claims that had been said by `now` and did not stand retired, each cut short by its ending."""
    said = [claim for claim in claims if now is None or claim.at <= now]
    numbers = [claim.n for claim in said]
    retired, ends = (records.retired(store, now, numbers), endings.known(store, numbers, now)) if said else ((), {})
    kept = [claim for claim in said if claim.n not in retired]
    return [_cut_short(claim, ends[claim.n]) if claim.n in ends else claim for claim in kept]


def _cut_short(claim: Claim, end: int) -> Claim:
    sooner = claim.valid_to is None or end < claim.valid_to
    return claim._replace(valid_to=end, cut_short=True) if sooner else claim


def by_key(claims: Iterable[Claim]) -> dict[tuple[str, str], list[Claim]]:
    """Claims by their key and scope."""
    grouped = defaultdict(list)
    for claim in claims:
        grouped[claim.key, claim.scope].append(claim)
    return grouped


def excerpt(store: Store, wanted: Sequence[Claim], now: int | None, moment: int) -> list[Claim]:
    """As few known claims as give `wanted` the spans, and the disputes at `moment`, that the whole timelines would.

    A claim's span depends only on its nearest neighbours from each source. What disputes it has not yet ended.
    """
    groups = by_key(wanted)
    found = facts.around_instant(store, [group[0].n for group in groups.values()], moment, now)
    if not found:
        return []
    strongest = {key: max(AUTHORITY[claim.source] for claim in group) for key, group in groups.items()}
    coming = {(claim.key, claim.scope, claim.source): claim for claim in found if claim.valid_from > moment}
    for claim in coming.values():
        if AUTHORITY[claim.source] < strongest[claim.key, claim.scope]:
            found += facts.by_numbers(store, facts.series(store, claim, now, moment))
    found += facts.around_writes(store, [claim.n for claim in wanted], {claim.source for claim in found}, now)
    return known(store, list({*wanted, *found}), now)


def timeline(claims: Iterable[Claim]) -> list[Span]:
    """One key's claims in world-time order. Each ends those before it in its scope that are no stronger."""
    spans = []
    standing: dict[str, list[Span]] = defaultdict(list)
    for claim in sorted(claims, key=order):
        span = Span(claim, claim.valid_to)
        stack = standing[claim.scope]  # strongest first
        while stack and AUTHORITY[stack[-1].claim.source] <= AUTHORITY[claim.source]:
            ended = stack.pop()
            if ended.end is None or claim.valid_from <= ended.end:
                ended.end, ended.replaced_by = claim.valid_from, claim
            elif ended.claim.cut_short:
                ended.replaced_by = claim  # across the gap that a forgotten value left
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
        return AUTHORITY[span.claim.source], len(span.claim.scope) if inherited else 0, order(span.claim)

    return sorted(inherited or covering, key=precedence, reverse=True)


def order(claim: Claim) -> tuple[int, int, int]:
    """A claim's place in world time. Writes with the same times count in the order made."""
    return claim.valid_from, claim.at, claim.n
