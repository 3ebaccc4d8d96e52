"""Whether handovers lead to anything, measured on a store in use."""

from dataclasses import dataclass
from itertools import pairwise

from erstwhile.agenda.items import Progress
from erstwhile.index.engine import Engine
from erstwhile.store import intentions, priorities, work
from erstwhile.types import DAY

WINDOW = DAY // 2
_ACTS = (intentions.COMPLETED, intentions.DONE, intentions.CANCELLED, intentions.SNOOZED, intentions.TRIGGERED)


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """An item is counted once for each session that inherited it."""

    inherited: int
    """Open items that were handed over, leaving out those whose 12 hours are still running."""
    acted_on: int
    """Those closed, snoozed or moved on within 12 hours. For a working state: the heir saved one of its own."""
    undecided: int
    finished: int
    """Work items that were ever done."""
    reopened: int


def follow_up(engine: Engine, scope: str = "") -> FollowUp:
    """Count what became of inherited items, and how much finished work was taken up again."""
    store, now, scope = engine.store, engine.now(), engine.scope(scope)
    with store.reading():
        given, moves, saves = work.inheritances(store, scope), work.item_changes(store, scope), work.state_times(store)
        acts = {id: [at for at, _ in own] for id, own in moves.items()}
        for id, changes in intentions.changes_of(store, [one.item for one in given]).items():
            acts[id] = [change.at for change in changes if change.kind in _ACTS]
        acts |= {row.id: [row.closed_at or 0] for row in priorities.closed_between(store, scope, 0, now)}
    acted = undecided = 0
    for one in given:
        times = saves[one.session] if one.kind == "state" else acts.get(one.item, [])
        if any(one.at <= at <= one.at + WINDOW for at in times):
            acted += 1
        elif now < one.at + WINDOW:
            undecided += 1
    runs = [[status for _, status in own] for own in moves.values()]
    return FollowUp(
        inherited=len(given) - undecided,
        acted_on=acted,
        undecided=undecided,
        finished=sum(Progress.DONE in run for run in runs),
        reopened=sum((Progress.DONE, Progress.REOPENED) in pairwise(run) for run in runs),
    )
