"""How an error was got past before: the steps between a failed command and its next success."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from erstwhile.episodes import calls
from erstwhile.episodes.exchanges import is_call
from erstwhile.language.lexicon import STOP_WORDS
from erstwhile.language.secrets import without_colours
from erstwhile.store import episodes, records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row

_SAME_ERROR, _SAME_COMMAND = 0.76, 0.5
"""The share of their words that two diagnoses have in common, and of the shorter's, a command and its retry."""
_SPECIFIC = 5
"""Words in a diagnosis that is mended by editing. "Tests failed" has another cause each time."""
_LOOKED_AT, _TRIED, _REACH, _READ = 2_000, 8, 16, 1_200
"""The latest failures that are compared, the likest that are followed up, for how many turns, and how much of each."""
_BRIEF = 3
"""Lines of an output that is all diagnosis."""
_DIAGNOSIS = re.compile(
    r"(?i)error|fatal|fail|exception|panic|denied|refused|conflict|not found|no such|can.?t|cannot|unable|invalid"
    r"|illegal|unknown|missing|timed? ?out|[×✖✗✘⚠]|\.\w+:\d+:\d+ \S"
)
_NOISE = re.compile(r"(?i)^exit code:? -?\d+|^(?:.*\bwarn(?:ing)?\b|\$ |[>\d ]*[│|] ).*|(?<!\S)\S+ ?…$")
"""The status, warnings, echoed commands, quoted source, and a word that was cut."""
_PARTICULAR = re.compile(
    r"(?<!\S)(?:(?=\S*[/\\])(?=\S*\.\w)|\W?[/~])\S+|\b\w+\.[a-z]{1,4}[:(]\d\S*|\b(?=\w*\d)[\da-f]+\b"
    r"|(?<![\w/'\"])[a-z]+[A-Z]\w+"
)
"""Paths, numbers and the names of variables."""
_WORD = re.compile(r"[^\W\d][\w-]*|(?<!\S)--?\w[\w-]*")
_LOOKS = re.compile(r"(?:cd \S+ && )?(?:ls|grep|rg|find|test|head|tail|wc|git (?:status|diff|log|show))\b")
"""Commands that look around. When one fails, that is its answer."""
_ANY_ERROR = frozenset(("error", "fatal", "failed"))
_PLUMBING = re.compile(r"^cd \S+ && |\d?>[&>]?\s*\S+|\| *(?:head|tail)\b[^|;&]*")


class Fix(NamedTuple):
    """An earlier failure, and what was said and done until the command worked, that call included."""

    failure: Row
    steps: list[Row]


def diagnosis(texts: Sequence[str]) -> frozenset[str]:
    """The words in which a failed call's records name the fault, without its paths and numbers."""
    printed = (calls.done(text).error or text.partition(calls.ENDED)[2] for text in texts)
    output = without_colours("\n".join(text[-_READ:] for text in printed))
    lines = list(dict.fromkeys(filter(None, (_NOISE.sub("", line.strip()) for line in output.splitlines()))))
    named = [line for line in lines if _DIAGNOSIS.search(line)]
    if not named and len(lines) <= _BRIEF and not output.endswith("…"):
        named = lines
    return frozenset(_WORD.findall(_PARTICULAR.sub(" ", "\n".join(named)).lower())) - STOP_WORDS


def find(store: Store, scope: str, now: int | None, texts: Sequence[str]) -> Fix | None:
    """The fix of the likest earlier error, given the records of a call that has just failed."""
    if len(wanted := diagnosis(texts)) < 2 or _LOOKS.match(calls.done(texts[0]).command):
        return None
    alike = [(2 * len(wanted & own) / (len(wanted) + len(own)), row) for row, own in _failures(store, scope, now)]
    alike = sorted((one for one in alike if one[0] >= _SAME_ERROR), key=lambda one: -round(one[0], 1))
    for _, failure in alike[:_TRIED]:
        steps = _steps(failure, episodes.following(store, failure, now, _REACH, _READ)[1:])
        if (
            steps
            and (len(wanted) >= _SPECIFIC or not _has_edits(steps))
            and not records.retired(store, now, [failure.n, *(step.n for step in steps)])
        ):
            return Fix(failure, steps)
    return None


def _failures(store: Store, scope: str, now: int | None) -> Iterator[tuple[Row, frozenset[str]]]:
    """Failed commands, newest first, each with its diagnosis."""
    selected = records.selection(scope, until=now)
    ends = {
        (row.session, row.at, row.ref): row for row in episodes.calls_with(store, selected, calls.ENDED, "", _LOOKED_AT)
    }
    for row in episodes.calls_with(store, selected, calls.RAN, "\n" + calls.FAILED, _LOOKED_AT):
        end = ends.get((row.session, row.at, row.ref))
        yield row, diagnosis([row.text, end.text] if end else [row.text])


def _steps(failure: Row, after: Sequence[Row]) -> list[Row]:
    """Up to the command's next success, or else to a changed one that got past this error. Empty if none did."""
    failed, wanted = _command_words(failure), diagnosis([failure.text])
    steps, changed = list[Row](), list[Row]()
    for turn in after:
        call, own = calls.done(turn.text, turn.meta), _command_words(turn)
        if not is_call(turn) or call.files:
            steps.append(turn)
        elif own == failed and call.error is None:
            return [*steps, turn] if steps else []
        elif own and not _LOOKS.match(call.command):
            shared = len(failed & own)
            varied = own != failed and shared >= _SAME_COMMAND * min(len(failed), len(own))
            # A failure with no status is the agent's own refusal to run the command.
            ran = call.error is None or '"exit"' in (turn.meta or "")
            if call.error is None or (
                varied and ran and own < failed and not wanted & diagnosis([turn.text]) - _ANY_ERROR
            ):
                steps.append(turn)
                changed = changed or steps[:] * varied
    return changed


def _has_edits(steps: Sequence[Row]) -> bool:
    return any(calls.done(step.text).files for step in steps if is_call(step))


def _command_words(row: Row) -> frozenset[str]:
    return frozenset(_WORD.findall(_PLUMBING.sub(" ", calls.done(row.text).command)))
