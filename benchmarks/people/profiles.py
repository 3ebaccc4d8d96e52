"""Score `Memory.profile`, and the constraints in `Memory.context`, on labelled chats sent to `Memory.add`."""

import argparse
import sys
import tempfile
from collections import Counter
from datetime import datetime, time, timedelta
from itertools import groupby
from pathlib import Path

from erstwhile import Memory
from erstwhile.language.excerpts import covered

sys.path.append(str(Path(__file__).parents[2] / "training"))
import chats

ROLES = {"u": "user", "a": "assistant"}


def store(memory: Memory, chat: chats.Chat) -> dict[str, chats.Turn]:
    """Send each conversation, and return the turn of each record."""
    for number, group in groupby(chat.turns, lambda turn: turn.conversation):
        turns = list(group)
        at = datetime.combine(turns[0].day, time(9)) + timedelta(minutes=number)
        memory.add([{"role": ROLES[t.speaker], "content": t.text} for t in turns], session=f"s{number}", at=at)
    return dict(zip((record.id for record in memory.records()), chat.turns, strict=True))


def holding(chat: chats.Chat) -> list[tuple[chats.Turn, chats.Mark]]:
    """The statements that nothing later makes untrue."""
    found = []
    for turn in chat.turns:
        ended = {mark.name for mark in turn.marks if mark.kind == chats.ENDS}
        found = [one for one in found if one[1].name not in ended]
        found += [(turn, mark) for mark in turn.marks if mark.kind == chats.FACT]
    return found


def score(memory: Memory, chat: chats.Chat, turns: dict[str, chats.Turn], budget: int, misses: bool) -> Counter:
    """An item is right if it holds most of a true statement, or lies within one, and holds no statement that ended."""
    true, counts, included, wrong = holding(chat), Counter(), set(), []
    for item in memory.profile(budget=budget).items:
        turn = turns[item.record.id]
        facts = [mark for mark in turn.marks if mark.kind == chats.FACT]
        stated = [m for m in facts if covered(m[2:4], item.span) > 0.5 or covered(item.span, m[2:4]) > 0.8]
        names = {mark.name for mark in stated if (turn, mark) in true}
        fault = "no fact" if not stated else "ended" if any((turn, mark) not in true for mark in stated) else ""
        counts.update({"items": 1, fault or "right": 1, "repeated": bool(names) and names <= included})
        included |= names
        wrong += [f"{fault}: {item.text}"] if fault else []
    words = {mark.name: turn.text[mark.start : mark.stop] for turn, mark in true}
    counts.update(facts=len(words), included=len(included))
    wrong += [f"left out: {text}" for name, text in words.items() if name not in included]
    for prompt, names in chat.prompts:
        block = memory.context([{"role": "user", "content": prompt}]).text
        shown = {mark.name for turn, mark in true if _holds(block, turn.text[mark.start : mark.stop])}
        counts.update(prompts=1, constrained=shown >= set(names))
        wrong += [f"not in the block: {words[name]}" for name in set(names) - shown]
    if misses:
        print(*dict.fromkeys(wrong), sep="\n")
    return counts


def _holds(block: str, statement: str) -> bool:
    """Whether one line has four fifths of a statement's words."""
    wanted = statement.split()
    return any(sum(word in line for word in wanted) >= 0.8 * len(wanted) for line in block.splitlines())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", default=sorted(Path(__file__).parent.glob("chats-*.txt")))
    parser.add_argument("--budget", type=int, default=800)
    parser.add_argument("--consolidate", action="store_true", help="consolidate before asking")
    parser.add_argument("--misses", action="store_true", help="print what went wrong")
    options, total = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as everyone:
        for number, chat in enumerate(chat for file in options.files for chat in chats.read(file)[0]):
            user = everyone.within(f"users/{number}")
            records = store(user, chat)
            if options.consolidate:
                everyone.consolidate()
            total += score(user, chat, records, options.budget, options.misses)
    for part, whole, what in (
        ("right", "items", "items that are true and current"),
        ("ended", "items", "items that have ended"),
        ("repeated", "items", "items that repeat another"),
        ("included", "facts", "lasting facts included"),
        ("constrained", "prompts", "prompts whose constraints are in the block"),
    ):
        print(f"{what}: {total[part] / max(total[whole], 1):.2f} ({total[part]} of {total[whole]})")
