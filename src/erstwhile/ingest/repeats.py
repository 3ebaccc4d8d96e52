"""Tell a row that is said again from a line that is merely written twice."""

import re
from datetime import datetime

from erstwhile.ingest.keys import Occurrences, key, wording
from erstwhile.ingest.reader import Row

REPEAT = re.compile(r"repeat-\d+")
"""The `ref` given to a repeat that has none, without which it would be the same write as the first."""
_SECONDS = re.compile(r"(?<!00:00):\d\d:\d\d(?<!00:00:00)|\A\d{10}")


def _is_exact(at: object) -> bool:
    """Whether a time is given to the second."""
    if isinstance(at, str):
        return bool(_SECONDS.search(at, 0, 100))
    return bool(at.second or at.microsecond) if isinstance(at, datetime) else isinstance(at, int | float)


class Repeats:
    """Follows the rows of one file. The first of several alike keeps its `ref`, and so its id."""

    def __init__(self) -> None:
        self._occurrences = Occurrences()
        self._at: object = None
        self._at_that_time = Occurrences()
        self._last: dict[int, tuple[int, int]] = {}

    def mark(self, row: Row, name: str, *, dated: bool, began: object = None) -> None:
        """Give a repeat its own `ref`, and a row with no time, `ref` or keys a key.

        `name` is the format's. `began` tells apart conversations that have no id.
        """
        text, ref = row.get("text"), row.get("ref")
        if not isinstance(text, str):
            return
        place, voice = key(name, row.get("scope"), row.get("session")), (row.get("speaker"), row.get("source"))
        if dated or ref:
            if count := self._comebacks(row, hash((place, str(voice), text))):
                row["ref"] = f"{ref} repeat-{count}" if ref else f"repeat-{count}"
            return
        words = wording(text)
        if count := self._occurrences.count(place, words):
            row["ref"] = f"repeat-{count}"
        said = key(place, words, *voice, began)
        row["keys"] = row.get("keys") or [key(said, self._occurrences.count(said))]

    def _comebacks(self, row: Row, said: int) -> int:
        """How often the row was said before at its time.

        A day or a minute has room for the same words twice. Under one id or one second they count again only after
        something else, since exports that overlap repeat their lines.
        """
        at, ref = row.get("at"), row.get("ref")
        if not ref and not _is_exact(at):
            return self._occurrences.count(said, str(at))
        if at != self._at:
            self._at, self._at_that_time, self._last = at, Occurrences(), {}
        subject = hash(str((ref, row.get("scope"), row.get("session"))))
        line = said if ref else hash((said, str(row.get("meta"))))
        if self._last.get(subject, (None,))[0] != line:
            self._last[subject] = line, self._at_that_time.count(subject, said)
        return self._last[subject][1]
