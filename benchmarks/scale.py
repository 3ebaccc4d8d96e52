"""Recall time, write time, memory and search quality as one SQLite file grows.

    python benchmarks/scale.py POOL.db SCRATCH.db --plot docs/scale.svg --hold-lock 60

POOL.db is a store of real messages. Sizes up to its own hold real messages and vectors only; larger ones repeat it
with noise added to the vectors (see scale_grow.py). SCRATCH.db is kept, so a run can be resumed at a larger size.
"""

import argparse
import json
import sys
from contextlib import closing
from math import log10
from pathlib import Path

from scale_grow import grow
from scale_measure import add_options, in_new_process

from erstwhile.store import open_store, records

SIZES = [2_000, 20_000, 200_000, 2_000_000]
PANELS = {"recall_ms": "Recall, median (ms)", "write_ms": "Write, median (ms)", "resident_mb": "Peak resident (MB)"}


def panel(results, name, left):
    """One measure against size, which is on a logarithmic axis."""
    sizes, top = [log10(result["size"]) for result in results], max(result[name] for result in results)
    parts = [
        f'<text x="{left + 130}" y="22" font-weight="bold">{PANELS[name]}</text>',
        f'<path d="M{left} 40V190H{left + 260}" fill="none" stroke="#888"/>',
        f'<text x="{left + 130}" y="228">messages</text>',
    ]
    points = []
    for size, result in zip(sizes, results, strict=True):
        x = round(left + 25 + 210 * (size - sizes[0]) / (sizes[-1] - sizes[0] or 1))
        y = round(190 - 130 * result[name] / top)
        points.append(f"{x},{y}")
        parts.append(f'<circle cx="{x}" cy="{y}" r="3.5" fill="#2563eb"/>')
        parts.append(f'<text x="{x}" y="{y - 9}">{result[name]:,.{int(top < 100)}f}</text>')
        parts.append(f'<text x="{x}" y="207">{result["size"]:,}</text>')
    return [*parts, f'<polyline points="{" ".join(points)}" fill="none" stroke="#2563eb" stroke-width="2"/>']


def plot(results):
    parts = [part for place, name in enumerate(PANELS) for part in panel(results, name, 20 + 295 * place)]
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 890 240" font-family="sans-serif" font-size="12"'
    return "\n".join(
        [f'{head} text-anchor="middle">', '<rect width="890" height="240" fill="#fff"/>', *parts, "</svg>"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pool", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--plot", type=Path, help="write an SVG here")
    add_options(parser)
    given = parser.parse_args()
    if not given.pool.is_file():
        parser.error(f"{given.pool} is not a store")
    results = []
    with closing(open_store(given.pool)) as pool:
        for size in sorted(given.sizes):
            with closing(open_store(given.scratch)) as store:
                if records.count(store) > 1.5 * size:
                    sys.exit(f"{given.scratch} already holds more than {size:,} messages")
                grow(store, pool, size)
            figures = in_new_process(given.scratch, given.exams, given.hold_lock if size == max(given.sizes) else 0)
            facts = {"size": size, "real": size <= records.count(pool), "file_mb": given.scratch.stat().st_size / 1e6}
            results.append(facts | figures)
            print(json.dumps({name: round(value, 3) for name, value in results[-1].items()}), flush=True)
    if given.plot:
        given.plot.write_text(plot(results) + "\n")


if __name__ == "__main__":
    main()
