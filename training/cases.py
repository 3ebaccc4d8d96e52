"""Read the case files that `cases/README.md` describes. Run on files, it checks them and counts what they hold."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).with_name("cases")
Place = tuple[int, int]  # a turn, and which of its marked statements


@dataclass
class Turn:
    speaker: str  # "u", "a" or a name
    text: str
    marks: list[tuple[int, int]]
    opens: bool  # whether it starts a conversation


@dataclass
class Case:
    kind: str
    file: str
    turns: list[Turn] = field(default_factory=list)
    links: dict[str, set[tuple[Place, Place]]] = field(default_factory=lambda: {kind: set() for kind in "xckw"})
    asks: list[tuple[str, str, set[Place]]] = field(default_factory=list)

    def place(self, label: str) -> Place:
        found = re.fullmatch(r"(\d+)([a-z]?)", label)
        if not found or int(found[1]) >= len(self.turns):
            raise ValueError(f"there is no turn {label}")
        turn, mark = int(found[1]), ord(found[2] or "a") - ord("a")
        if mark >= max(1, len(self.turns[turn].marks)):
            raise ValueError(f"there is no marked statement {label}")
        return turn, mark

    def add(self, line: str) -> None:
        if found := re.fullmatch(r"(\+?)(\d+) ([ua]|[A-ZÀ-Þ][\w'-]*): (.*)", line):
            if int(found[2]) != len(self.turns):
                raise ValueError(f"turn {len(self.turns)} is expected")
            self.turns.append(Turn(found[3], *_unmarked(found[4]), opens=bool(found[1]) or not self.turns))
        elif re.match(r"[xckw] ", line):
            for pair in line.split()[1:]:
                first, _, second = pair.partition(">")
                self.links[line[0]].add((self.place(first), self.place(second)))
        elif re.match(r"[qhnp] ", line):
            text, labels = line[2:].rsplit("|", 1) if "|" in line else (line[2:], "")
            places = {self.place(label) for label in labels.split()}
            if line[0] != "p" and bool(places) == (line[0] == "n"):
                raise ValueError("q and h need turns, and n has none")
            self.asks.append((line[0], text.strip(), places))
        else:
            raise ValueError("not a line of the format")


def _unmarked(marked: str) -> tuple[str, list[tuple[int, int]]]:
    text, marks = "", []
    for number, part in enumerate(re.split(r"\[\[(.+?)\]\]", marked)):
        if number % 2:
            marks.append((len(text), len(text) + len(part)))
        text += part
    return text, marks


def read(path: Path) -> tuple[list[Case], list[tuple[str, str]], list[str]]:
    """A file's cases, its labelled sentences as (label, text), and what is wrong in it."""
    cases: list[Case] = []
    sentences, faults = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if found := re.fullmatch(r"s (rule|fact|both|none): (.+)", line):
            sentences.append((found[1], found[2]))
        elif line.startswith("= "):
            cases.append(Case(line[2:].strip(), path.stem))
        elif line.strip():
            try:
                cases[-1].add(line.rstrip())
            except (ValueError, IndexError) as error:
                faults.append(f"{path}:{number}: {error}")
    return cases, sentences, faults


if __name__ == "__main__":
    failed = False
    for name in sys.argv[1:]:
        cases, sentences, faults = read(Path(name))
        asks = Counter(kind for case in cases for kind, _, _ in case.asks)
        print(*faults, f"{name}: {len(cases)} cases, {dict(asks)}, {len(sentences)} sentences", sep="\n")
        failed |= bool(faults)
    sys.exit(failed)
