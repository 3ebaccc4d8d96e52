"""Turn ranked rows into hits, and an inquiry into its reading."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from erstwhile.index import cards
from erstwhile.language.entities import find_entities
from erstwhile.language.passages import PASSAGE_BYTES, split_passages
from erstwhile.recall import ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.parsing import span_of
from erstwhile.recall.results import AnchorRead, DateRead, Hit, Reading, Step
from erstwhile.recall.scene import Scene
from erstwhile.recall.weights import Weights
from erstwhile.store import records
from erstwhile.store.records import Row
from erstwhile.types import from_micros
from erstwhile.versions import standing

_SHOWN_CUES = ("current", "as_of", "event", "previous", "original", "sequence", "until", "why", "effect")
_LONGEST_CHAIN = 6
_EXPLAINED = 20
_DIRECT_MATCH, _STRONG_SEED = 0.5, 0.3


def make_hits(scene: Scene, weights: Weights, chosen: Sequence[tuple[int, Candidates]]) -> list[Hit]:
    """Hits for records, each with the part that found it. Rules lift records, so a score is capped by the one above."""
    routes = {number: _route(part.findings, number) for number, part in chosen}
    stored = records.by_numbers(scene.engine.store, [*routes, *(n for route in routes.values() for n, _ in route)])
    parts = {id(part): part.findings for _, part in chosen}
    reasons = {key: _reasons(weights, findings, list(routes)[:_EXPLAINED]) for key, findings in parts.items()}
    hits: list[Hit] = []
    for number, part in chosen:
        found, row = part.findings.proposals, part.findings.proposals.pool.row_of[number]
        span = cards.span(found.pool.cards[row])
        asked_for = scene.query.paths or found.proposed
        paths = tuple(name for name, proposed in found.proposed.items() if number in proposed and name in asked_for)
        hits.append(
            Hit(
                **stored[number].fields(),
                **standing.labels(
                    scene.engine, part.versions.standings.get(number), int(part.findings.table.since[row])
                ),
                rank=len(hits) + 1,
                score=min(round(float(part.scores[row]), 4), hits[-1].score if hits else np.inf),
                paths=paths or ("neighbours",),
                passage=stored[number].text[slice(*span)],
                span=span,
                chain=tuple(Step(stored[n].id, _via(stored[n].text, how)) for n, how in routes[number] if n in stored),
                why=reasons[id(part)].get(row, {}),
                answers=round(part.chance(number), 3) if number in part.answers else None,
                repeats=1 + len(part.repeats.get(number, ())),
            )
        )
    return hits


def plain_hit(
    scene: Scene, row: Row, rank: int, score: float, paths: tuple[str, ...], span: tuple[int, int] | None = None
) -> Hit:
    """A hit for a record that was chosen without ranking candidates. By default its first passage is marked."""
    (record,) = standing.described(scene.engine, [row], scene.query.view.now)
    start, stop = span or next(iter(split_passages(row.text[: 2 * PASSAGE_BYTES])), (0, len(row.text)))
    passage = row.text[start:stop]
    return Hit(**vars(record), rank=rank, score=round(score, 4), paths=paths, passage=passage, span=(start, stop))


def make_reading(scene: Scene, inquiries: Sequence[Inquiry]) -> Reading:
    """How the parts of a question were read, together."""
    timed = next((inquiry for inquiry in inquiries if inquiry.asked.windows), inquiries[0])
    asked, anchor = timed.asked, None
    if asked.anchor and asked.anchor_at is not None:
        witness = next(iter(asked.anchors))
        told_by = records.ids_of(scene.engine.store, [witness])[witness]
        anchor = AnchorRead(
            " and ".join(asked.anchor.phrases), asked.anchor.relation, told_by, from_micros(asked.anchor_at)
        )
    state = asked.target is not None and timed.intent[ranking.STATE_INTENTS].sum() > 0.5
    words = [found for inquiry in inquiries for found in inquiry.probe.words]
    return Reading(
        terms=tuple(dict.fromkeys(found.plain for found in words)),
        identifiers=tuple(
            inquiry.probe.text[slice(*span)]
            for inquiry in inquiries
            for span, found in zip(inquiry.probe.spans, inquiry.probe.words, strict=True)
            if found.is_code
        ),
        speakers=tuple(sorted({speaker for inquiry in inquiries for speaker in inquiry.asked.speakers})),
        entities=tuple(dict.fromkeys(name.text for inquiry in inquiries for name in inquiry.probe.named)),
        unknown=tuple(name for inquiry in inquiries for name in inquiry.probe.unknown),
        unseen=tuple(i.probe.words[place].plain for i in inquiries for place in np.flatnonzero(i.probe.unseen)),
        dates=tuple(DateRead(m.text, m.start, m.end, m.order) for inquiry in inquiries for m in inquiry.asked.dates),
        window=span_of(asked.windows[0]) if asked.windows else None,
        anchor=anchor,
        as_of=from_micros(asked.target) if state and asked.target is not None else None,
        cues=tuple(cue for cue in _SHOWN_CUES if any(cue in inquiry.asked.cues for inquiry in inquiries)),
        parts=tuple(inquiry.asked.text for inquiry in inquiries) if len(inquiries) > 1 else (),
    )


def _route(findings: Findings, number: int) -> list[tuple[int, int | str]]:
    """The records that led to one that matches poorly by itself, first to last, each with what it passed on."""
    found = findings.proposals
    row = found.pool.row_of[number]
    by_cause = number in found.causes.routes
    if not by_cause and (found.match.coverage[row] >= _DIRECT_MATCH or found.seeds[row] >= _STRONG_SEED):
        return []
    steps = found.causes.routes if by_cause else found.walk.routes
    route: list[tuple[int, int | str]] = []
    seen = {number}
    while number in steps and steps[number][0] not in seen and len(route) < _LONGEST_CHAIN:
        route.insert(0, steps[number])
        seen.add(number := steps[number][0])
    return route


def _via(text: str, how: int | str) -> str:
    if isinstance(how, str):
        return how
    return next((found.text for found in find_entities(text[:20_000]) if how in found.leads), "a shared name")


def _reasons(weights: Weights, findings: Findings, numbers: list[int]) -> dict[int, dict[str, float]]:
    """For the row of each of those records that was a finalist, the score that it would lose with each group of its
    signals no better than the finalists' average."""
    scores = findings.scores
    wanted = np.isin(findings.proposals.pool.records[scores.finalists], numbers)
    groups, masks = _groups(findings.table.names, scores.inputs.shape[1])
    inputs, totals = np.vstack([scores.inputs[wanted], scores.inputs.mean(0)]), np.zeros((wanted.sum(), len(masks)))
    for network in map(weights.network, ("relevance", "order")):
        width = len(network.mean)
        spread = network.standardised(inputs[:, :width])
        trials = np.where(masks[:, :width], spread[-1], spread[:-1, None])
        totals += network.of_standardised(trials.reshape(-1, width)).reshape(-1, len(masks))
    lost = (totals[:, -1:] - totals[:, :-1]).round(2).tolist()
    return {
        row: dict(zip(groups, own, strict=True))
        for row, own in zip(scores.finalists[wanted].tolist(), lost, strict=True)
    }


@cache
def _groups(names: tuple[str, ...], width: int) -> tuple[list[str], np.ndarray]:
    """The groups of signals, and a mask over the inputs for each and then an empty one."""
    owners = [name.partition(".")[0] for name in names] + ["fitted"] * (width - len(names))
    groups = list(dict.fromkeys(owners[: len(names)]))
    return groups, np.array([[owner == group for owner in owners] for group in (*groups, None)])
