"""Score the closing of promises on labelled conversations, whose turns are remembered live, one by one."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from erstwhile import Memory
from erstwhile.language.excerpts import covered

sys.path.append(str(Path(__file__).parents[2] / "training"))
import chats

SOURCES = {"u": "operator", "a": "agent"}
CLOSES = {"completed": chats.KEEPS, "cancelled": chats.WITHDRAWS}


def score(memory: Memory, chat: chats.Chat, misses: bool) -> Counter:
    """A promise is closed rightly only in the way, and by a turn, that its labels give."""
    turns = {
        memory.remember(turn.text, source=SOURCES[turn.speaker], kind="message", session=str(turn.day)).id: turn
        for turn in chat.turns
    }
    closed, noticed, right, counts = chat.names(chats.KEEPS) | chat.names(chats.WITHDRAWS), set(), set(), Counter()
    for intention in memory.intentions.all():
        turn = turns[intention.record]
        start = turn.text.find(intention.text)
        span = start, start + len(intention.text)
        names = {mark.name for mark in turn.marks if mark.kind == chats.PROMISE and covered(mark[2:4], span) > 0}
        noticed |= names
        if intention.closed_by:
            by = turns[intention.closed_by]
            shown = names & {mark.name for mark in by.marks if mark.kind == CLOSES[intention.status]}
            right |= shown
            counts.update(closings=1, right=bool(shown))
            if misses and not shown:
                print(f"{intention.status} wrongly{'' if names else ', and unlabelled'}: {intention.text} <- {by.text}")
    for turn in chat.turns if misses else ():
        for mark in (mark for mark in turn.marks if mark.kind == chats.PROMISE and mark.name in closed - right):
            print("left open:" if mark.name in noticed else "not noticed:", turn.text[mark.start : mark.stop])
    counts.update(made=len(chat.names(chats.PROMISE)), noticed=len(noticed), closed=len(closed), found=len(right))
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path(__file__).with_name("promises.txt"))
    parser.add_argument("--misses", action="store_true", help="print what went wrong")
    options, total = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as everyone:
        for number, chat in enumerate(chats.read(options.file)[0]):
            total += score(everyone.within(f"agents/{number}"), chat, options.misses)
    for part, whole, what in (
        ("noticed", "made", "promises noticed"),
        ("right", "closings", "precision of closing"),
        ("found", "closed", "recall of closing"),
    ):
        print(f"{what}: {total[part] / max(total[whole], 1):.2f} ({total[part]} of {total[whole]})")
