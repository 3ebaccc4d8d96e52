"""An index that lets a reader skip along a long chain of versions.

A run is a row of stated `supersedes` links, each starting where the last one ended, with no branch and with said
time never going back. A link that is in no run is only slower to pass, since readers then follow it by itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store


class Step(NamedTuple):
    """One link of a run. Places are consecutive."""

    later: int
    earlier: int
    run: int
    place: int
    at: int
    effective: int


_NEVER = 2**62
_SELECT = f"SELECT {', '.join(Step._fields)} FROM runs"


def _where(store: Store, condition: str, *parameters: object) -> list[Step]:
    return list(map(Step._make, store.rows(f"{_SELECT} WHERE {condition}", *parameters)))


def touching(store: Store, numbers: Sequence[int]) -> list[Step]:
    """The steps with either end among `numbers`."""
    return _where(store, f"later IN ? UNION {_SELECT} WHERE earlier IN ?", list(numbers), list(numbers))


def first(store: Store, run: int, count: int) -> list[Step]:
    """A run's first steps."""
    return _where(store, "run = ? ORDER BY place LIMIT ?", run, count)


def last(store: Store, run: int, count: int, now: int | None = None) -> list[Step]:
    """A run's last steps that had been said by `now`, last first."""
    until = _NEVER if now is None else now
    return _where(store, "run = ? AND at <= ? ORDER BY at DESC, place DESC LIMIT ?", run, until, count)


def in_effect(store: Store, run: int, instant: int, now: int | None) -> list[Step]:
    """The step to the version that held at `instant` as known at `now`, if there is one."""
    until = _NEVER if now is None else now
    ended = "SELECT 1 FROM runs o WHERE o.earlier = runs.later AND o.at <= ? AND o.effective <= ? LIMIT 1"
    # `+ 0` keeps the planner to the index by effect.
    held = f"run = ? AND effective <= ? AND at + 0 <= ? AND coalesce(({ended}), 0) < 1"
    return _where(store, f"{held} ORDER BY effective DESC, place DESC LIMIT 1", run, instant, until, until, instant)


def to_retired(store: Store, run: int) -> list[Step]:
    """A run's steps to records that were ever retired."""
    return [step for step in _where(store, "later IN (SELECT record FROM retirements)") if step.run == run]


def update(store: Store, later: int, earlier: int, times: tuple[int, int] | None) -> None:
    """Inside a write, take note of a link that was saved. Given its `at` and `effective`, it joins a run."""
    for column, number in (("later", later), ("earlier", earlier)):
        for rival in _where(store, f"{column} = ?", number):
            if times == (rival.at, rival.effective) and rival[:2] == (later, earlier):
                return
            store.run("DELETE FROM runs WHERE later = ?", rival.later)
            _cut_after(store, rival)
    before = _where(store, "later = ?", earlier)
    for step in before:
        _cut_after(store, step)  # a link across forgotten records finds the rest of the run still there
    if times is None:
        return
    new = Step(later, earlier, _unused(store), 0, *times)
    after = _where(store, "earlier = ? AND at >= ?", later, new.at)
    after = [step for step in after if first(store, step.run, 1) == [step]]
    if before and before[0].at <= new.at:
        new = new._replace(run=before[0].run, place=before[0].place + 1)
        if after and after[0].run != new.run:
            shift = new.place + 1 - after[0].place
            store.run("UPDATE runs SET run = ?, place = place + ? WHERE run = ?", new.run, shift, after[0].run)
    elif after:
        new = new._replace(run=after[0].run, place=after[0].place - 1)
    store.run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", *new)


def _cut_after(store: Store, step: Step) -> None:
    store.run("UPDATE runs SET run = ? WHERE run = ? AND place > ?", _unused(store), step.run, step.place)


def _unused(store: Store) -> int:
    return int(store.rows("SELECT coalesce(max(run), 0) + 1 FROM runs")[0][0])
