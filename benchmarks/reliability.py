"""Draw how well `strength` is calibrated, over all the questions of some exams.

python benchmarks/reliability.py PATH... --weights FOLDER --keep FOLDER > docs/images/reliability.svg
"""

import argparse
import re
from pathlib import Path

from erstwhile.bench import metrics
from erstwhile.bench.configs import Config
from erstwhile.bench.exams import load_all
from erstwhile.bench.papers import exam_paper, sit
from erstwhile.bench.report import plots

STYLE = (
    "<style>svg{background:#fff}text{font:11px sans-serif;fill:#555}circle{fill:#1f6fc5;opacity:.8}"
    ".grid{stroke:#ddd}.ideal{stroke:#777;stroke-dasharray:4 4}</style>"
)


def drawing(attempts):
    """The report's reliability plot, as a file of its own."""
    title = f"Share right in the first five against strength; mean gap {metrics.calibration_error(attempts):.3f}"
    head, body = re.search(r"(<svg.*?)>(.*</svg>)", plots.reliability(metrics.reliability(attempts), title)).groups()
    return f'{head} xmlns="http://www.w3.org/2000/svg" width="425">{STYLE}{body}'


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--weights", type=Path, help="the output of `erstwhile bench weights`")
    parser.add_argument("--keep", type=Path, required=True, help="where the exams' stores are kept")
    given = parser.parse_args()
    papers = [exam_paper(exam, given.keep) for exam in load_all(given.paths)]
    sittings = sit(papers, [Config(weights=given.weights)])
    print(drawing([attempt for (sitting,) in sittings.values() for attempt in sitting.attempts]))


if __name__ == "__main__":
    main()
