"""How records stand at some instant: current, superseded, disputed or retired, and over what time they held."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.store import beliefs, corrections, endings, facts, links, passages, records
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.store.records import Row
from erstwhile.types import Record, State, optional_instant
from erstwhile.versions.facts import Span, by_key, excerpt, timeline


@dataclass(slots=True)
class Standing:
    """What is known of one record beyond its text. Other records are given by number."""

    state: State = State.CURRENT
    replaced_by: list[int] = field(default_factory=list)
    """Earliest first."""
    replaces: list[int] = field(default_factory=list)
    disputes: list[int] = field(default_factory=list)
    """The other side of each conflict, weaker or stronger."""
    valid_from: int | None = None
    """None where only the record's own text says when."""
    valid_to: int | None = None
    in_part: list[links.Link] = field(default_factory=list)
    """Links that end only some of its words. They count for a question that those words answer."""
    corrected: bool = False
    """Whether its text was wrong, so that it is no answer about any time."""

    @property
    def is_open(self) -> bool:
        """Whether nothing has ended it, or is due to."""
        return self.valid_to is None and self.state != State.RETIRED

    @property
    def lapsed(self) -> bool:
        """Whether its lifetime ran out with nothing to replace it."""
        return self.state == State.SUPERSEDED and not self.replaced_by


def counted(engine: Engine, numbers: Sequence[int], now: int | None) -> list[links.Link]:
    """The links at either end of `numbers` that count at `now`. Switching `noticed` off leaves out the guesses."""
    touching = links.touching(engine.store, numbers, now)
    return [link for link in touching if not link.is_guess] if "noticed" in engine.off else touching


def standings(
    engine: Engine, numbers: Sequence[int], now: int | None, moment: int | None = None
) -> dict[int, Standing]:
    """The standing at `now` of those records that are anything but plainly current.

    A caller that already knows the present gives it as `moment`.
    """
    store = engine.store
    if moment is None:
        moment = engine.now() if now is None else now
    touching = [link for link in counted(engine, numbers, now) if link.kind != links.CAUSED_BY]
    retired = records.retired(store, now, [*numbers, *(end for link in touching for end in link[:2])])
    found = _of_facts(engine, numbers, now, moment)
    for link in sorted(touching, key=lambda link: link.effective):
        if link.later in retired or (link.kind == links.DISPUTES and link.earlier in retired):
            continue
        if link.ended:
            found.setdefault(link.earlier, Standing()).in_part.append(link)
        else:
            apply(link, found, moment)
    for number, expiry in records.expiries(store, numbers).items():
        standing = found.setdefault(number, Standing())
        standing.valid_to = expiry if standing.valid_to is None else min(expiry, standing.valid_to)
        if expiry <= moment:
            standing.state = State.SUPERSEDED
    for number, end in endings.known(store, numbers, now).items():
        if (standing := found.setdefault(number, Standing())).valid_from is None:  # a fact's timeline has done it
            standing.valid_to = end if standing.valid_to is None else min(end, standing.valid_to)
            standing.state = State.SUPERSEDED
    for number, end in _without_evidence(engine, numbers, now, moment).items():
        if (standing := found.setdefault(number, Standing())).state != State.SUPERSEDED:
            standing.state, standing.valid_to = State.SUPERSEDED, end
    for number, said in corrections.wrong(store, numbers).items():
        standing = found.setdefault(number, Standing())
        standing.state, standing.corrected = State.SUPERSEDED, True
        standing.valid_to = said if standing.valid_to is None else standing.valid_to
    for number in retired:
        found.setdefault(number, Standing()).state = State.RETIRED
    return {number: found[number] for number in numbers if number in found}


def apply(link: links.Link, found: dict[int, Standing], moment: int) -> None:
    """Enter a replacement or a dispute in the standings of its two records."""
    earlier, later = found.setdefault(link.earlier, Standing()), found.setdefault(link.later, Standing())
    if link.kind == links.DISPUTES:
        if link.later not in earlier.disputes:
            earlier.disputes.append(link.later)
            later.disputes.append(link.earlier)
        later.state = State.DISPUTED if later.state == State.CURRENT else later.state
        return
    later.replaces.append(link.earlier)
    earlier.valid_to = link.effective if earlier.valid_to is None else earlier.valid_to
    if link.basis == links.STATED or link.effective <= moment:
        earlier.state = State.SUPERSEDED
        earlier.replaced_by.append(link.later)


def _without_evidence(engine: Engine, numbers: Sequence[int], now: int | None, moment: int) -> dict[int, int]:
    """The beliefs all of whose evidence has been superseded, and when the last of it was."""
    cited = beliefs.evidence(engine.store, numbers)
    # Only what was written before a belief is followed, so that two which cite each other cannot loop.
    older = [record for belief, own in cited.items() for record in own if record < belief]
    held = standings(engine, older, now, moment) if older else {}
    ends = {number: one.valid_to or moment for number, one in held.items() if one.state == State.SUPERSEDED}
    return {n: max(map(ends.__getitem__, own)) for n, own in cited.items() if all(record in ends for record in own)}


def _of_facts(engine: Engine, numbers: Sequence[int], now: int | None, moment: int) -> dict[int, Standing]:
    """The standings of those of `numbers` that write to a fact."""
    store = engine.store
    wanted = facts.by_numbers(store, numbers) if facts.last_number(store) else []
    if not wanted:
        return {}
    spans = [span for claims in by_key(excerpt(store, wanted, now, moment)).values() for span in timeline(claims)]
    asked = set(numbers)
    found = {span.claim.n: _of_span(span, moment) for span in spans if span.claim.n in asked}
    for span in spans:
        if span.replaced_by and span.replaced_by.n in found:
            found[span.replaced_by.n].replaces.append(span.claim.n)
        for stronger in _opponents(span, moment) if span.outranked_by else ():
            if stronger in found:
                found[stronger].disputes.append(span.claim.n)
    return found


def _of_span(span: Span, moment: int) -> Standing:
    start, successor = span.claim.valid_from, span.replaced_by
    if span.end is None or moment < span.end:
        against = _opponents(span, moment)
        return Standing(State.DISPUTED if against else State.CURRENT, [], [], against, start, span.end)
    replaced_by = [successor.n] if successor and successor.valid_from <= moment else []
    # A value that was never accepted must not answer a question about the past.
    end = start if span.outranked_by and span.never_held else span.end
    return Standing(State.SUPERSEDED, replaced_by, [], [], start, end)


def _opponents(span: Span, moment: int) -> list[int]:
    """The stronger claims that a claim disputes, while neither has ended."""
    if span.end is not None and span.end <= moment:
        return []
    return [other.claim.n for other in span.outranked_by if other.end is None or moment < other.end]


def labels(engine: Engine, standing: Standing | None, since: int) -> dict[str, Any]:
    """A standing as the fields of a `Record`. `since` is when the record's own text says that it took effect."""
    if standing is None:
        return {"valid_from": optional_instant(since)}
    others = standing.replaced_by[:1] + standing.disputes
    ids = records.ids_of(engine.store, others) if others else {}
    start = since if standing.valid_from is None else standing.valid_from
    return {
        "state": standing.state,
        "superseded_by": ids.get(standing.replaced_by[0]) if standing.replaced_by else None,
        "disputes": tuple(ids[number] for number in standing.disputes if number in ids),
        "valid_from": optional_instant(start if standing.valid_to is None else min(start, standing.valid_to)),
        "valid_to": optional_instant(standing.valid_to),
    }


def described(engine: Engine, rows: Sequence[Row], now: int | None = None) -> list[Record]:
    """Rows as callers see them, each with its standing."""
    with engine.store.reading():
        found = standings(engine, [row.n for row in rows], now)
        firsts = passages.by_ids(engine.store, [row.n << PASSAGE_BITS for row in rows])
        since = {card.record: cards.since(card) for card in firsts}
        return [row.record(**labels(engine, found.get(row.n), since.get(row.n, row.at))) for row in rows]
