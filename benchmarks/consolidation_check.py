"""Consolidate exams, and score the links that are noticed against their `chains.jsonl`.

    python benchmarks/consolidation_check.py STORES EXAM... [--show]

Precision is the share of links that join two versions of one chain in the right order. It is a lower bound, since an
exam lists only the changes that it asks about. Recall is the share of outdated versions that get such a link.
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

from erstwhile.bench.exams import load, open_exam
from erstwhile.language.display import one_line


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stores", type=Path, help="a folder that keeps the exams' stores between runs")
    parser.add_argument("exams", type=Path, nargs="+", help="folders with a chains.jsonl")
    parser.add_argument("--show", action="store_true", help="print every link")
    options = parser.parse_args()
    options.stores.mkdir(parents=True, exist_ok=True)
    linked = right = outdated = caught = 0
    for folder in options.exams:
        chains = [json.loads(line)["versions"] for line in (folder / "chains.jsonl").read_text().splitlines()]
        changes = {pair for chain in chains for pair in combinations(chain, 2)}
        with open_exam(next(load(folder)), options.stores) as memory:
            links = [link for link in memory.links.list(limit=1_000) if link.kind != "caused_by"]
        sound = [link for link in links if (link.earlier.ref, link.later.ref) in changes]
        linked, right = linked + len(links), right + len(sound)
        outdated, caught = outdated + len(dict(changes)), caught + len({link.earlier.ref for link in sound})
        for link in links if options.show else ():
            texts = (one_line(record.text, 160) for record in (link.earlier, link.later))
            print(f"{'+' if link in sound else ' '} {link.confidence:.2f}", " -> ".join(texts))
    print(
        f"{linked} links, precision {right / max(linked, 1):.2f}; {outdated} outdated, recall {caught / outdated:.2f}"
    )


if __name__ == "__main__":
    main()
