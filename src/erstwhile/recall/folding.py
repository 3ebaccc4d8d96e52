"""Fold lines that differ only in their numbers, such as a heartbeat's, into the best of them."""

import re
from collections import defaultdict
from dataclasses import replace

from erstwhile.recall.candidates import Candidates
from erstwhile.store import records
from erstwhile.versions.standing import Standing

MANY = 5
"""Fewer such lines are as likely to be about different things: rooms, invoices, doses."""
_NUMBER = re.compile(r"\b(?=[a-f]*\d)[\da-f]{7,}\b|\d+(?:[.,:-]\d+)*")
_COMPARED, _SHORT_LIST = 400, 10


def groups(found: Candidates) -> list[list[int]]:
    """Each set of near-identical candidates, best first. None where the numbers may be what is asked for."""
    if "ranking" in found.scene.off or found.wanted or found.inquiry.asked.windows:
        return []
    pool, shapes = found.pool, defaultdict(list)
    digits, words = pool.trait("number") | pool.trait("code"), pool.trait("words")
    for number, row in zip(found.order, found.rows(found.order), strict=True):
        if digits[row] and found.versions.of(number) == Standing():
            shapes[pool.voices[row], words[row]].append(number)
    alike = [number for numbers in shapes.values() if len(numbers) >= MANY for number in numbers]
    rows = records.openings(found.scene.engine.store, alike, _COMPARED) if alike else {}
    patterns = defaultdict(list)
    for number in alike:
        if len(text := rows[number].text) < _COMPARED:
            patterns[rows[number].scope, rows[number].speaker, _NUMBER.sub("0", text)].append(number)
    # A line that holds one of the question's numbers is not a repeat of one that does not.
    held, asked = found.findings.proposals.match.held, defaultdict(list)
    for pattern, numbers in patterns.items():
        for number in numbers:
            asked[pattern, held[pool.row_of[number]].round().tobytes()].append(number)
    return [numbers for numbers in asked.values() if len(numbers) >= MANY]


def fold(found: Candidates) -> Candidates:
    """Keep the first of each group, to stand for the rest."""
    folded = groups(found)
    hidden = {number for group in folded for number in group[1:]}
    order = [number for number in found.order if number not in hidden]
    return replace(found, order=order, repeats={group[0]: group[1:] for group in folded})


def unfolded(found: Candidates, most: int) -> Candidates:
    """With the repeats again at the end, where a long list is asked for or there is nothing else to list."""
    if most <= _SHORT_LIST and set(found.order) - found.repeats.keys():
        return found
    return replace(found, order=[*found.order, *(number for rest in found.repeats.values() for number in rest)])
