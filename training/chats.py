"""Read the chats that `people/README.md` describes. Run on files, it checks them and counts what they hold."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("people")
FACT, ENDS, PROMISE, KEEPS, WITHDRAWS = "=-!+~"
_OPENED_BY = {ENDS: FACT, KEEPS: PROMISE, WITHDRAWS: PROMISE}


class Mark(NamedTuple):
    kind: str
    name: str
    start: int
    stop: int
    weight: int = 0


class Turn(NamedTuple):
    speaker: str  # "u", "a" or "n"
    text: str
    marks: list[Mark]
    day: date
    conversation: int


@dataclass
class Chat:
    title: str
    file: str
    turns: list[Turn] = field(default_factory=list)
    prompts: list[tuple[str, list[str]]] = field(default_factory=list)
    days: list[date] = field(default_factory=list)

    def names(self, kind: str) -> set[str]:
        return {mark.name for turn in self.turns for mark in turn.marks if mark.kind == kind}

    def add(self, line: str) -> None:
        if line.startswith("@ "):
            self.days.append(date.fromisoformat(line[2:]))
            if self.days != sorted(self.days):
                raise ValueError("the days are out of order")
        elif line.startswith("p: "):
            text, _, names = line[3:].rpartition("|")
            if not names.split() or set(names.split()) - (self.names(FACT) - self.names(ENDS)):
                raise ValueError("a prompt names facts that still hold")
            self.prompts.append((text.strip(), names.split()))
        elif re.match(r"[uan]: \S", line):
            text, marks = _unmarked(line[3:].replace("\\n", "\n"))
            for mark in marks:
                if mark.kind in _OPENED_BY and mark.name not in self.names(_OPENED_BY[mark.kind]):
                    raise ValueError(f"no earlier turn has {mark.name}")
            self.turns.append(Turn(line[0], text, marks, self.days[-1], len(self.days)))
        else:
            raise ValueError("not a line of the format")


def _unmarked(marked: str) -> tuple[str, list[Mark]]:
    text, marks = "", []
    for number, part in enumerate(re.split(r"\[\[(.+?)\]\]", marked)):
        labels, _, words = part.partition("|") if number % 2 else ("", "", part)
        if number % 2 and not words:
            raise ValueError("a mark is [[labels|words]]")
        for label in labels.split():
            if not (found := re.fullmatch(r"(\w+)=([123])|([-!+~])(\w+)", label)):
                raise ValueError(f"{label} is no label")
            kind, name = found[3] or FACT, found[1] or found[4]
            marks.append(Mark(kind, name, len(text), len(text) + len(words), int(found[2] or 0)))
        text += words
    return text, marks


def read(path: Path) -> tuple[list[Chat], list[str]]:
    """A file's chats, and what is wrong in it."""
    chats: list[Chat] = []
    faults = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("= "):
            chats.append(Chat(line[2:].strip(), path.stem))
        elif line.strip():
            try:
                chats[-1].add(line.rstrip())
            except (ValueError, IndexError) as error:
                faults.append(f"{path}:{number}: {error}")
    return chats, faults


if __name__ == "__main__":
    failed = False
    for name in sys.argv[1:]:
        chats, faults = read(Path(name))
        turns = [turn for chat in chats for turn in chat.turns]
        marks = Counter(f"{mark.kind}{mark.weight or ''}" for turn in turns for mark in turn.marks)
        print(*faults, f"{name}: {len(chats)} chats, {len(turns)} turns, {dict(marks)}", sep="\n")
        failed |= bool(faults)
    sys.exit(failed)
