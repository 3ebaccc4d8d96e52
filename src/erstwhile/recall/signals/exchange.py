"""What its exchange says of a turn of an agent's work: its part, the turns around it, and what came later."""

from collections.abc import Sequence

import numpy as np

from erstwhile.episodes.calls import Done
from erstwhile.episodes.exchanges import Exchange, Part
from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.pool import emphasis
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats

_SHARPNESS, _REACH = 8, 5


def signals(asked: Asked, probe: Probe, found: Proposals, numbers: Sequence[int]) -> Floats:
    """A row for each of some candidates, all of which are in exchanges."""
    rows = np.array([found.pool.row_of[number] for number in numbers])
    own = [found.exchanges[number] for number in numbers]
    names = {exchange: place for place, exchange in enumerate(dict.fromkeys(own))}
    of = np.array([names[exchange] for exchange in own])
    parts = np.array(list(map(Exchange.part, own, numbers))) == np.c_[list(Part)]
    topical = found.match.topical[rows] - found.match.topical[rows].max()
    shares = emphasis(np.exp(_SHARPNESS * topical))
    places = np.array([exchange.places[number] for exchange, number in zip(own, numbers, strict=True)])
    together, apart = of[None] == of[:, None], places[None] - places[:, None]

    def best(among: np.ndarray) -> Floats:
        return np.asarray(np.where(among, topical, -1).max(1).clip(-1))

    columns = [
        *(best(together), topical - best(together), together @ shares),
        *(*parts, *(parts * (1 + best(together))), *(parts * (together @ shares)), *(parts * ("why" in asked.cues))),
        *(best(together & parts[part]) for part in (Part.REQUEST, Part.REPLY)),
        *((together * parts[part] * found.match.coverage[rows]).max(1) for part in (Part.REQUEST, Part.REPLY)),
        *(best(together & (side * apart > 0) & (side * apart <= _REACH)) for side in (-1, 1)),
        *(("?" not in asked.text) * match[rows] for match in (found.match.coverage, found.match.cosine)),
        *_of_whole(probe, found, rows, of),
        *_of_rivals(asked, found, rows, together, topical, shares),
        *zip(*map(_of_turn, own, places.tolist()), strict=True),
    ]
    return np.array(columns, np.float32).T


def _of_whole(probe: Probe, found: Proposals, rows: np.ndarray, of: np.ndarray) -> list[Floats]:
    """How much of the question its exchange holds, all turns together."""
    members, weights = of == np.arange(of.max() + 1)[:, None], emphasis(probe.word_weights)
    covered = ((members @ found.match.held[rows]) > 0) @ weights
    alike = np.array([found.match.likeness[rows[inside]].max(0) for inside in members]) @ weights
    return [covered[of], (covered - covered.max())[of], (alike - alike.max())[of]]


def _of_rivals(
    asked: Asked, found: Proposals, rows: np.ndarray, together: np.ndarray, topical: Floats, shares: Floats
) -> list[Floats]:
    """How far the other good matches say the same, and how far they came later: a present value is among the last."""
    vectors = found.pool.centred[0][rows] if found.pool.centred else np.zeros((len(rows), 1), np.float32)
    alike, at = (vectors @ vectors.T).clip(0, 1) * (1 - np.eye(len(rows))), found.pool.at[rows]
    later, good = (at[None] > at[:, None]) & ~together, np.exp(_REACH * topical)
    present = 0.6 * ("current" in asked.cues) + 0.4 * ("present" in asked.cues and "past" not in asked.cues)
    overtaken = [later @ shares, (later * good).max(1), (later * alike * good).max(1)]
    agreed = [alike @ shares, (alike * together) @ shares, (later.T * alike * good).max(1)]
    return [*agreed, *overtaken, *(present * values for values in overtaken)]


def _of_turn(exchange: Exchange, place: int) -> list[float]:
    before, call, after = (
        exchange.calls.get(exchange.turns[at].n, Done()) if 0 <= at < len(exchange.turns) else Done()
        for at in (place - 1, place, place + 1)
    )
    return [
        *(call.commits, call.error is not None, bool(call.files), bool(call.command)),
        *(exchange.turns[place].text.rstrip().endswith(":"), before.error is not None, bool(after.files)),
        *(place / len(exchange.turns), np.log1p(len(exchange.turns)), np.log1p(len(exchange.files))),
    ]
