"""Replay the failed commands of a history in time order, and see whether the fix that is shown is the right one."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from erstwhile import Memory
from erstwhile.episodes import fixes
from erstwhile.types import to_micros

_SHORT_ID = 8


def replay(history: Path) -> tuple[list[float], list[float]]:
    """By distinct error: how often a fix was shown where one was known, and how often a shown one was right."""
    lines = Path(__file__).with_name(f"{history.stem}.errors.txt").read_text().splitlines()[1:]
    labels = {id.strip(): (name.strip(), steps.split()) for id, name, steps in (line.split("|") for line in lines)}
    shown, right, solved = defaultdict(list), defaultdict(list), {}
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        memory.ingest(history, wait=False)
        calls = defaultdict(list)
        for record in memory.records():
            calls[(record.ref or "")[-_SHORT_ID:]].append(record)
            calls[(record.ref or "")[:_SHORT_ID]].append(record)
        for id, (name, steps) in labels.items():
            own = calls[id]
            fix = fixes.find(memory.engine.store, own[0].scope, to_micros(own[0].at) - 1, [r.text for r in own])
            if name in solved and solved[name] < own[0].at:
                shown[name].append(bool(fix))
            if fix:
                its_name, its_steps = labels.get(fix.failure.ref[-_SHORT_ID:], ("", []))
                told = {end for step in fix.steps for end in (step.ref[:_SHORT_ID], step.ref[-_SHORT_ID:])}
                right[name].append(its_name == name and not told.isdisjoint(its_steps))
            if times := [record.at for step in steps for record in calls[step]]:
                solved.setdefault(name, max(times))
    return [*map(fmean, shown.values())], [*map(fmean, right.values())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path, nargs="+", help="code-a.zip, code-b.zip")
    results = [replay(history) for history in parser.parse_args().histories]
    shown, right = ([share for result in results for share in result[side]] for side in (0, 1))
    print(f"a fix is shown for {fmean(shown):.2f} of {len(shown)} errors; right for {fmean(right):.2f} of {len(right)}")
