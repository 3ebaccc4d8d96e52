"""Keep what forgotten records had ended from becoming true again."""

from collections.abc import Iterator, Sequence

from erstwhile.store import endings, facts, links, records
from erstwhile.store.endings import Ending
from erstwhile.store.facts import Claim
from erstwhile.store.protocol import Store
from erstwhile.versions.facts import AUTHORITY, by_key, known, order, timeline


def end_replaced(store: Store, numbers: Sequence[int], now: int) -> None:
    """Inside the write that is about to delete these records, end whatever they replaced or held back."""
    endings.add(store, left_by(store, numbers, now))


def left_by(store: Store, numbers: Sequence[int], now: int) -> list[Ending]:
    """The endings that other records need once these are gone.

    A record that is retired, or that has not taken effect by `now`, the present, ends nothing. Nor does a guess.
    """
    doomed = set(numbers)
    retired = records.retired(store, None, numbers)
    found = [
        (link.earlier, link.at, link.effective)
        for link in links.touching(store, numbers)
        if link.kind == links.SUPERSEDES and not link.is_guess and link.ended is None and link.effective <= now
        if link.earlier not in doomed and link.later not in retired
    ]
    for key, scope in by_key(facts.by_numbers(store, numbers)):
        claims = facts.in_scope(store, key, scope)
        if not doomed.issuperset(claim.n for claim in claims):
            claims = [claim for claim in claims if claim.n not in doomed or claim.valid_from <= now]
            found += _replaced(claims, doomed, records.retired(store, None, [claim.n for claim in claims]))
            found += _held_back(known(store, claims, None), doomed, now)
    return found


def _replaced(claims: list[Claim], doomed: set[int], retired: set[int]) -> Iterator[Ending]:
    """The claims that a doomed one replaced at any said time. A late report may have come between them since."""
    # For each source, the later claims that could replace one from it: nearest last, each said before those nearer.
    successors: dict[str, list[Claim]] = {claim.source: [] for claim in claims}
    for claim in sorted(claims, key=order, reverse=True):
        for later in reversed(successors[claim.source]) if claim.n not in doomed else ():
            if later.n in doomed and (claim.valid_to is None or later.valid_from < claim.valid_to):
                yield claim.n, max(claim.at, later.at), later.valid_from
            if later.at <= claim.at:
                break
        for source, stack in successors.items():
            if claim.n not in retired and AUTHORITY[source] <= AUTHORITY[claim.source]:
                while stack and stack[-1].at >= claim.at:
                    stack.pop()
                stack.append(claim)


def _held_back(claims: list[Claim], doomed: set[int], moment: int) -> Iterator[Ending]:
    """The weaker claims that have never held, and that only doomed ones stood against. They end where they begin."""
    for span in timeline(claims):
        claim = span.claim
        against = [
            other.claim
            for other in span.outranked_by
            if other.end is None or other.covers(moment) or (span.end is not None and span.end <= other.end)
        ]
        if claim.n not in doomed and against and doomed.issuperset(other.n for other in against):
            yield claim.n, max(claim.at, min(other.at for other in against)), claim.valid_from
