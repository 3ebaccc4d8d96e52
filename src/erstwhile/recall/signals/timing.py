"""Where a candidate lies in time: against the question's window, and against the instant whose state is wanted."""

import numpy as np

from erstwhile.index.cards import ROLES
from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.signals.likeness import Signals
from erstwhile.types import DAY, State


def world_times(found: Proposals) -> np.ndarray:
    """From when each candidate holds."""
    since = found.pool.profile["since"].copy()
    for record, standing in found.standings.items():
        if standing.valid_from is not None and record in found.pool.row_of:
            since[found.pool.row_of[record]] = standing.valid_from
    return since


def timeline(asked: Asked, found: Proposals) -> Signals:
    """Said in the window or about it, or near it; each window counts as far as it is believed."""
    pool = found.pool
    dates = pool.dates[0]
    names = "said_in", "about", "about_near", "said_after", "said_long_after", "said_before", "elsewhere"
    totals = np.zeros((len(names), pool.size), np.float32)
    for window in asked.windows:
        inside, told = pool.said_in(window.start, window.end), pool.about(window.start, window.end)
        apart = np.maximum(dates["start"] - window.end, window.start - dates["end"]).clip(0) / DAY
        brief = (dates["end"] - dates["start"] <= 8 * DAY) & ~dates["vague"]
        after, before = (pool.at - window.end) / DAY, (window.start - pool.at) / DAY
        totals += window.belief * np.array(
            [
                inside,
                told,
                pool.greatest(brief * np.exp(-apart / 4)),
                (after >= 0) * np.exp(-after.clip(0) / 3),
                (after >= 0) * np.exp(-after.clip(0) / 15),
                (before > 0) * np.exp(-before.clip(0) / 7),
                (pool.greatest(brief) > 0) & (told == 0),
            ],
            np.float32,
        )
    signals = dict(zip(names, np.minimum(totals, 1), strict=True))
    within = np.maximum(signals["said_in"], signals["about"])
    topical = found.match.topical
    return signals | {
        "outside": (1 - within) * bool(asked.windows),
        "best_inside": within * np.exp(5 * (topical - topical[within > 0.3].max(initial=0)).clip(None, 0)),
        "anchor": pool.spread(asked.anchors),
        "tells_of_past": pool.greatest(~dates["vague"] & (dates["start"] <= pool.at[pool.dates[1]])),
        "tells_of_future": pool.greatest(dates["start"] > pool.at[pool.dates[1]]),
        "takes_effect": pool.greatest(dates["role"] == ROLES.index("from")),
    }


def as_of(found: Proposals, since: np.ndarray, target: int) -> Signals:
    """Whether a candidate held at the target, by its own words and by its links."""
    pool = found.pool
    age = (target - since) / DAY
    ended, replaces, linked, disputed = np.zeros((4, pool.size), np.float32)
    for record, standing in found.standings.items():
        if (row := pool.row_of.get(record)) is not None:
            ended[row] = standing.valid_to is not None and standing.valid_to <= target
            replaces[row], linked[row] = bool(standing.replaces), standing.valid_to is not None
            disputed[row] = standing.state == State.DISPUTED
    past = np.sort(since[age >= 0])
    return {
        "not_yet": age < 0,
        "newer_share": (len(past) - np.searchsorted(past, since, "right")) / (len(past) + 5),
        "ended": ended,
        "replaces": replaces,
        "replaced": linked,
        "disputed": disputed,
    }
