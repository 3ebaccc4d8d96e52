"""One way of finding secrets."""

import re
from collections.abc import Callable
from functools import cached_property

MASK = "[secret]"
_LONGEST_JUDGED = 256


def _value_span(match: re.Match[str]) -> tuple[int, int]:
    """Where the value is. A pattern may tell a `quoted` value from a bare one, which sheds the punctuation after it."""
    groups = match.groupdict()
    if groups.get("quoted"):
        return match.span("quoted")
    if bare := groups.get("bare"):
        return match.start("bare"), match.start("bare") + len(bare.rstrip(".,;:)}?\\"))
    return match.span("value")


class Rule:
    """A pattern that finds a value, and a judge of whether that value is a secret.

    The pattern is tried only if the lower-cased text holds one of `cues` followed by `after_cue`: searching from a
    literal is far faster than trying a pattern everywhere. Patterns are compiled on first use, for a hook's sake.
    """

    def __init__(
        self,
        cues: tuple[str, ...],
        pattern: str,
        judge: Callable[[str, re.Match[str]], object] = lambda value, match: True,
        *,
        after_cue: str = "",
    ) -> None:
        self.cues, self._source, self._judge, self._after_cue = cues, pattern, judge, after_cue

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def apply(self, text: str, lower: str) -> str:
        """The text with this rule's secrets masked."""
        for cue in self.cues:
            if cue in lower and re.search(re.escape(cue) + self._after_cue, lower):
                return self._pattern.sub(self._masked, text)
        return text

    def _masked(self, match: re.Match[str]) -> str:
        text, (start, end) = match.string, _value_span(match)
        if not self._judge(text[start:end][:_LONGEST_JUDGED], match):
            return match[0]
        return text[match.start() : start] + MASK + text[end : match.end()]
