"""Which turns of a chat that an application sends were sent before.

It may send the whole conversation, its last few turns or only the new ones, with some edited, trimmed or left out. The
turns have no ids or times, and people say the same thing twice.
"""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from erstwhile.store.records import Row
from erstwhile.types import DAY, Source

_UNMISTAKABLE = 3
"""Turns in a row that nobody says again by chance."""
_RETRY = DAY // 24
"""For how long fewer are taken for a retry."""


def words_of(row: Row) -> tuple[str, str | None, str]:
    """All that a turn is known by."""
    return row.source, row.speaker, row.text


def overlap(sent: Sequence[Row], stored: Sequence[Row], forgotten: Mapping[int, int]) -> tuple[int, set[int]]:
    """Where the turns that are all new begin, and the places before that of those which match a stored one.

    `stored` are the session's last turns in order. `forgotten` says, by place, when a turn's words were forgotten.
    """
    matched, end = _matches(list(map(words_of, sent)), list(map(words_of, stored))), 0
    for is_known, places in groupby(range(len(sent)), lambda place: place in matched or place in forgotten):
        run = list(places)
        if not is_known:
            continue
        if (
            len(run) >= _UNMISTAKABLE
            or (end and len(run) > 1)
            or (
                run[0] == 0 and _is_resent(sent, len(run), stored, [matched[p] for p in run if p in matched], forgotten)
            )
        ):
            end = run[-1] + 1
    return end, {place for place in matched if place < end}


def _matches(sent: Sequence[object], stored: Sequence[object]) -> dict[int, int]:
    """For each sent turn that is in step with a stored one, that one's place. The end of what is stored wins a tie."""
    blocks = SequenceMatcher(None, sent, stored).get_matching_blocks()
    size = max(block.size for block in blocks)
    if size == sum(block.size for block in blocks) > 0 and sent[:size] == stored[-size:]:
        return {place: len(stored) - size + place for place in range(size)}
    return {start + step: place + step for start, place, size in blocks for step in range(size)}


def _is_resent(
    sent: Sequence[Row], count: int, stored: Sequence[Row], places: list[int], forgotten: Mapping[int, int]
) -> bool:
    """Whether the first one or two turns are the stored ones at `places`, and not the same words said again."""
    first, goes_on = sent[0], count < len(sent)
    if not places:
        return (goes_on and count > 1) or first.recorded_at - forgotten[0] < _RETRY
    is_recent, following = abs(first.at - stored[places[-1]].at) < _RETRY, stored[places[-1] + 1 :]
    if len(following) < count:  # one may follow two, since the last reply may have been made again
        return goes_on or is_recent or first.session is not None
    # With no session, another conversation may have come between a turn and its reply.
    awaits_reply = goes_on and first.session is None and following[0].source == Source.OPERATOR
    return (is_recent and (places[0] == 0 or awaits_reply)) or (goes_on and count > 1 and places[0] == 0)
