"""The paths that search the indexes: by words, by meaning, by time, and for rival statements of one thing."""

from erstwhile.index.calendar import period
from erstwhile.index.vectors import quantised
from erstwhile.recall.parsing import Asked
from erstwhile.recall.pool import Pool, unit
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store.protocol import Period

BREADTH = 40
_RARE = 12
_IN_WINDOW = 30
_RIVALS = 20


def keyword(scene: Scene, probe: Probe) -> list[int]:
    """The passages with most of the question's words, and every holder of a rare identifier in it."""
    terms, weights = probe.present()
    if not terms:
        return []
    exact = [term for found in probe.words if found.is_code for term in found.verbatim[:1] if term in terms]
    holders = [id for ids in (scene.search.holding(exact, _RARE) if exact else ()) for id in ids.tolist()]
    return [*scene.search.matching(terms, weights, max(BREADTH, 2 * scene.query.k)).tolist(), *holders]


def semantic(scene: Scene, vector: Floats | None) -> list[int]:
    """The passages nearest in meaning."""
    if vector is None:
        return []
    return list(scene.search.nearest(quantised(vector), max(BREADTH, 2 * scene.query.k)).tolist())


def timeline(scene: Scene, asked: Asked, probe: Probe) -> list[int]:
    """The best passages among those said in the question's windows or about them."""
    found = []
    for window in asked.windows:
        limit = max(int(_IN_WINDOW * min(1.0, 2 * window.belief)), scene.query.k)
        found += _within(scene, probe, period(window.start, window.end), limit)
    return found


def as_of(scene: Scene, asked: Asked, probe: Probe, pool: Pool, seeds: Floats) -> list[int]:
    """Other statements about what the best matches are about, which need share no word with the question."""
    if probe.vector is None or pool.vectors is None:
        return _within(scene, probe, Period(-(2**62), asked.target + 1), _RIVALS) if asked.target else []
    until = None if asked.target is None else Period(-(2**62), asked.target + 1)
    wanted = quantised(unit(unit(seeds @ pool.vectors) + 0.5 * probe.vector))
    return list(scene.search.nearest(wanted, _RIVALS, until).tolist())


def _within(scene: Scene, probe: Probe, during: Period, limit: int) -> list[int]:
    terms, weights = probe.present()
    found = scene.search.matching(terms, weights, limit // 2, during).tolist() if terms else []
    if probe.quantised is not None:
        found += scene.search.nearest(probe.quantised, limit, during).tolist()
    return list(found if len(found) >= limit else found + scene.search.latest(limit, during).tolist())
