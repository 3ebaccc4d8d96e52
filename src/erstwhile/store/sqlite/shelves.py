"""The keyword index keeps a few hundred voices to a shelf, each with posting lists of its own.

In one list for each term, a user's postings would lie on as many pages as the user has terms, all to be rewritten when
the user is forgotten, and a search in one scope would read every other scope's. Most stores fill only the first shelf.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from erstwhile.store.protocol import Posting

_VOICES = 256
_MOST = 64
"""After these they are used again, since a search of the whole store looks up each term on each shelf."""


@dataclass(frozen=True)
class Shelves:
    """Where postings go. The voices up to `unshelved` were indexed by format 1, which had only the first shelf."""

    unshelved: int

    def of(self, voices: Iterable[int]) -> tuple[int, ...]:
        """The shelves of some voices."""
        return tuple(sorted(set(map(self._shelf, voices))))

    def through(self, voice: int) -> tuple[int, ...]:
        """The shelves that the voices up to this one may be on."""
        return tuple(range(min(voice // _VOICES + 1, _MOST) if voice > self.unshelved else 1))

    def tokens(self, posting: Posting) -> Sequence[int]:
        """A passage's terms as the index holds them."""
        shelf = self._shelf(posting.voice)
        return [token(term, shelf) for term in posting.terms] if shelf else posting.terms

    def _shelf(self, voice: int) -> int:
        return voice // _VOICES % _MOST if voice > self.unshelved else 0


def token(term: int, shelf: int) -> int:
    """The index sorts by digits, so a shelf's come first, after a 9 that few terms begin with."""
    return (900 + shelf) * 10**10 + term if shelf else term
