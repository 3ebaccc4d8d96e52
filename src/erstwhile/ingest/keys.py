"""Keys by which a turn is recognised wherever it turns up again. Hooks use this: standard library only."""

import hashlib

from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.secrets import mask
from erstwhile.language.secrets.masker import from_environment

LONG_ID = 32
"""An id of this length is a UUID or a hash, which no other file gives to something else."""


def key(*parts: object) -> str:
    """A short digest of the parts."""
    joined = "\x1f".join(map(str, parts)).encode("utf-8", "replace")
    return hashlib.blake2b(joined, digest_size=12).hexdigest()


def as_hooked(text: str) -> str:
    """A text as a hook masks it."""
    return from_environment()(mask(text))


def wording(text: str) -> str:
    """A digest of what will be stored of a text, whatever its spacing. No secret goes into it."""
    return key(" ".join(as_hooked(strip_injected(text)).split()))


NOTHING = wording("")
"""The `wording` of a text of which nothing is stored."""


def turn_key(session: str, source: str, text: str, occurrence: int) -> str:
    """The key of a turn as a hook sees it, which importing the transcript gives it too.

    `occurrence` is 0 the first time that this source said this text in the session, 1 the second time, and so on.
    """
    return worded_turn_key(session, source, wording(text), occurrence)


def worded_turn_key(session: str, source: str, words: str, occurrence: int) -> str:
    """`turn_key` for a caller that has the text's `wording` already."""
    return key("turn", session, source, words, occurrence)


def scheduled_mark(prompt: str) -> str:
    """What a session notes of a prompt that is due to come. Claude Code lists only the start of a long one."""
    return "scheduled " + key("".join(as_hooked(strip_injected(prompt[:2_000])).split())[:200])


class Occurrences:
    """Counts how often each thing has come up so far."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def count(self, *parts: object) -> int:
        """Note one more, and return how many came before it."""
        name = hash(parts)  # a large file has millions of these
        before = self._counts.get(name, 0)
        self._counts[name] = before + 1
        return before
