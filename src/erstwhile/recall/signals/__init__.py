"""The evidence that ranking weighs: one number for each candidate and signal, in named groups.

Signals are on fixed scales or relative to the best candidate, so that they mean the same in a store of any size.
"""

from dataclasses import dataclass

import numpy as np

from erstwhile.recall.parsing import Asked
from erstwhile.recall.paths.gathering import Proposals
from erstwhile.recall.probe import Probe
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.signals import conversation, likeness, relations, timing, wording


@dataclass(frozen=True)
class Table:
    """Everything that the fitted models see of one question. Not-a-number marks a signal that is switched off."""

    names: tuple[str, ...]
    """Each signal's `group.name`."""
    signals: Floats
    asked_names: tuple[str, ...]
    asked: Floats
    worded: int
    """How many of `asked` come from the wording alone."""
    vector: Floats | None
    vectors: Floats | None
    centred: Floats | None
    said: np.ndarray
    since: np.ndarray
    """By row: from when it holds in the world."""
    target: int
    """The instant whose state would be wanted."""
    eligible: np.ndarray

    def column(self, name: str) -> Floats:
        """One signal for every row."""
        return self.signals[:, self.names.index(name)]


def make_table(scene: Scene, asked: Asked, probe: Probe, found: Proposals, of_question: dict[str, float]) -> Table:
    """Compute every signal for the candidates. `of_question` is `wording.question` for it."""
    since = timing.world_times(found)
    target = scene.moment if asked.target is None else asked.target
    groups = {
        "keyword": likeness.keyword(probe, found),
        "semantic": likeness.semantic(probe, found),
        "tokens": likeness.tokens(asked, probe, found),
        "neighbours": conversation.neighbours(probe, found),
        "speaker": conversation.speaker(scene, asked, found),
        "priors": wording.priors(asked, found),
        "timeline": timing.timeline(asked, found),
        "as_of": timing.as_of(found, since, target) | relations.rivals(found),
        "associate": relations.associate(probe, found),
        "graph": relations.graph(found),
        "causal": relations.causal(found),
    }
    names = tuple(f"{group}.{name}" for group, signals in groups.items() for name in signals)
    stacked = np.array([values for signals in groups.values() for values in signals.values()], np.float32).T
    for group in scene.off & {"neighbours", "speaker", "priors", "timeline", "as_of", "associate"}:
        stacked[:, [name.startswith(f"{group}.") for name in names]] = np.nan
    overall = of_question | likeness.overall(probe, found)
    values = np.array(list(overall.values()), np.float32)
    return Table(
        names,
        stacked,
        tuple(overall),
        values,
        len(of_question),
        probe.vector,
        found.pool.vectors,
        found.pool.centred[0] if found.pool.centred else None,
        found.pool.at,
        since,
        target,
        found.eligible,
    )
