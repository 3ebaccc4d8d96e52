"""Fit blocks of items into a number of characters."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from erstwhile.context.fence import quoted
from erstwhile.recall.results import Hit

_SHORTEST = 90
"""Rather than cut every item below this, the last ones are left out."""
_LEAST_ALONE = 12


class Line(NamedTuple):
    """One item to show. `block` is its name among the features, and `width` the most of `text` worth showing."""

    block: str
    heading: str
    id: str
    note: str
    text: str
    width: int
    hit: Hit | None = None
    continued: bool = False
    """Whether it would mislead without the next line."""
    whole: bool = False
    """Whether it would mislead if it were shortened."""

    def rendered(self, width: int) -> str:
        """With at most so many characters of its words."""
        return quoted(self.note, self.text, self.width if self.whole else min(self.width, width))


class Block(NamedTuple):
    """The lines that fitted, and their text, in which every line ends with a line break."""

    lines: Sequence[Line]
    text: str


def share_out(blocks: Sequence[tuple[Sequence[Line], float]], room: int) -> list[Block]:
    """Fit each list of lines in its weighted share of `room`. What one leaves goes to the others, earliest first."""
    total = sum(weight for lines, weight in blocks if lines)
    fitted = [fit(lines, int(room * weight / total)) if lines else Block((), "") for lines, weight in blocks]
    for place, (lines, _) in enumerate(blocks):
        # A block that is empty so far may take the room of those after it, which matter less.
        keeping = fitted if fitted[place].lines or not lines else fitted[:place]
        others = sum(len(block.text) for other, block in enumerate(keeping) if other != place)
        fitted[place] = fit(lines, room - others)
        while sum(len(block.text) for block in fitted) > room:
            fitted[max(other for other, block in enumerate(fitted) if block.text)] = Block((), "")
    return fitted


def fit(lines: Sequence[Line], room: int) -> Block:
    """As many of the first lines as fit, the longest of them shortened evenly."""
    count = used = 0
    for line in lines:
        used += len(line.rendered(_SHORTEST)) + 1
        if count and used > room:
            break
        count += 1
    for kept in range(count, 0, -1):
        least = _SHORTEST if kept > 1 else _LEAST_ALONE
        if not lines[kept - 1].continued and (text := _widest(lines[:kept], len(lines) - kept, least, room)):
            return Block(lines[:kept], text)
    return Block((), "")


def _widest(lines: Sequence[Line], omitted: int, low: int, room: int) -> str:
    high = max(low, *(line.width for line in lines))
    if len(whole := _render(lines, omitted, high)) <= room:
        return whole
    best = ""
    while low <= high:
        width = (low + high) // 2 if best else low
        if len(text := _render(lines, omitted, width)) <= room:
            best, low = text, width + 1
        else:
            high = width - 1
    return best


def _render(lines: Sequence[Line], omitted: int, width: int) -> str:
    text = []
    for heading, group in groupby(lines, lambda line: line.heading):
        text += [f"{heading}:", *(line.rendered(width) for line in group)]
    if omitted and not lines[0].hit:
        text.append(f"({omitted} more not shown)")
    return "\n".join(text) + "\n"
