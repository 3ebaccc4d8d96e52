"""Turn "the week after I moved" into windows, given the records that may tell of the move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

import numpy as np

from erstwhile.index.cards import DATE, since
from erstwhile.language.dates import Anchor
from erstwhile.recall.parsing import Asked, Window, state_time
from erstwhile.recall.scene import Scene
from erstwhile.store.passages import Card
from erstwhile.types import DAY, from_micros, to_micros

_KEPT = 3
_UNDATED, _ONLY_PLANNED = 0.5, 0.3
_LIKELY = 0.15


@dataclass(frozen=True)
class Event:
    """When a record says that something happened, and how likely it is to be the anchor."""

    record: int
    start: int
    end: int
    belief: float
    instant: int
    """Its start if the record dates it, and otherwise when it was told."""


def events(scene: Scene, ranked: Sequence[tuple[Card, float]]) -> list[Event]:
    """The ranked records as events, likeliest first. A report with a date is a better witness than a plan."""
    found = []
    for card, share in ranked:
        start = since(card)
        dates = np.frombuffer(card.dates, DATE)
        ahead = (dates["start"] > card.at) & (dates["end"] - dates["start"] <= 8 * DAY)
        told = [*dates[dates["start"] == start], *dates[ahead]]
        if told:
            start = int(told[0]["start"])
            belief = share * (_ONLY_PLANNED if start > card.at else 1)
            found.append(Event(card.record, start, int(told[0]["end"]), belief, start))
        else:
            found.append(Event(card.record, *_day_of(scene, card.at), share * (1 if card.dates else _UNDATED), card.at))
    total = sum(event.belief for event in found) or 1.0
    return [replace(e, belief=e.belief / total) for e in sorted(found, key=lambda event: -event.belief)]


def settle(scene: Scene, asked: Asked, anchor: Anchor, candidates: Sequence[Sequence[Event]]) -> None:
    """Give `asked` its windows, from the likely events for each of the anchor's phrases."""
    if not all(candidates):
        return
    first = candidates[0][0]
    asked.anchors = {event.record: event.belief for listed in candidates for event in listed[:_KEPT]}
    asked.anchor_at = first.start
    if asked.windows and not anchor.precise:
        return  # a date in the question says more
    if anchor.relation == "between":
        spans = [(first.start, candidates[-1][0].end, 1.0)]
    elif anchor.relation == "during":
        # A state lasted at least from its first mention to its last.
        likely = [event for event in candidates[0] if event.belief >= _LIKELY * first.belief]
        spans = [(min(event.start for event in likely), max(event.end for event in likely), 0.7)]
        spans.append((first.start, first.end, 0.3))
    else:
        spans = [(e.start, e.end, e.belief) for e in candidates[0][:_KEPT] if e.belief >= _LIKELY * first.belief]
    zone = scene.engine.settings.zone
    asked.windows = []
    for start, end, belief in spans:
        opens, closes = anchor.window(from_micros(start), from_micros(end), zone)
        asked.windows.append(Window(to_micros(opens), to_micros(closes), belief))
    if anchor.relation == "before" and anchor.reach.shape in ("", "within"):
        asked.target = first.instant - 1
    elif anchor.relation == "at" and not anchor.precise:
        asked.target = first.end - 1
    elif asked.windows[0].end - asked.windows[0].start < 400 * DAY:
        asked.target = state_time(asked.windows, scene.moment)


def _day_of(scene: Scene, instant: int) -> tuple[int, int]:
    zone = scene.engine.settings.zone
    midnight = datetime.combine(from_micros(instant).astimezone(zone).date(), time(), zone)
    return to_micros(midnight), to_micros(midnight + timedelta(days=1))
