"""What the personal reader found in records, and what the user chose to do with it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from erstwhile.store import records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import visible_from

PINNED, KEPT, DROPPED, CORRECTED = CHOICES = "pinned", "kept", "dropped", "corrected"
_START_BITS = 16
"""No longer message is read."""


@dataclass
class Claim:
    """A clause that states a lasting fact or, with no weight, a sentence that may end one."""

    record: int
    start: int
    stop: int
    sentence_start: int
    sentence_stop: int
    scope: str
    weight: float = 0.0
    chance: float = 0.0
    subject: int = 0
    """The same for claims that say the same: the `key` of one of them."""
    ended_by: int | None = None

    def __post_init__(self) -> None:
        self.subject = self.subject or self.key

    @property
    def key(self) -> int:
        """Its own, and greater for a claim that was written later."""
        return self.record << _START_BITS | self.start

    @property
    def span(self) -> tuple[int, int]:
        """Its words in its record."""
        return self.start, self.stop

    @property
    def sentence(self) -> tuple[int, int]:
        """Those of its whole sentence."""
        return self.sentence_start, self.sentence_stop


class Choice(NamedTuple):
    """A row of `profile_choices`."""

    record: int
    start: int
    stop: int
    at: int
    scope: str
    choice: str

    @property
    def hides(self) -> bool:
        """Whether its words are to be left out."""
        return self.choice in (DROPPED, CORRECTED)

    def keeps(self, claim: Claim) -> bool:
        """Whether it vouches for a claim, which overrules what had ended that until then."""
        return not self.hides and self.record == claim.record and self.start <= claim.start < self.stop


def written_in(store: Store, scope: str, limit: int) -> list[Claim]:
    """The last claims of exactly one scope, facts before the rest."""
    query = "SELECT * FROM claims WHERE scope = ? ORDER BY weight > 0 DESC, record DESC, start LIMIT ?"
    return [Claim(*row) for row in store.rows(query, scope, limit)]


def facts(store: Store, scope: str) -> list[Claim]:
    """The facts that a read in `scope` sees, ended ones too."""
    condition, parameters = visible_from(scope)
    return [Claim(*row) for row in store.rows(f"SELECT * FROM claims WHERE {condition} AND weight > 0", *parameters)]


def replace(store: Store, numbers: Sequence[int], claims: Sequence[Claim]) -> None:
    """Inside a write: give some records these claims and no others, and change the rest of `claims`."""
    store.run("DELETE FROM claims WHERE record IN ?", list(numbers))
    alive = {None, *records.ids_of(store, [n for one in claims for n in (one.record, one.ended_by) if n])}
    store.run_many(
        "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (record, start)"
        " DO UPDATE SET subject = excluded.subject, ended_by = excluded.ended_by",
        [astuple(one) for one in claims if {one.record, one.ended_by} <= alive],
    )


def choices(store: Store, scope: str, now: int | None) -> list[Choice]:
    """Those that a read in `scope` sees, oldest first."""
    condition, parameters = records.selection(scope, until=now)
    query = f"SELECT * FROM profile_choices WHERE {condition} ORDER BY at, record, start"
    return list(map(Choice._make, store.rows(query, *parameters)))


def choose(store: Store, choice: Choice) -> None:
    """Inside a write: append a choice."""
    store.run("INSERT INTO profile_choices VALUES (?, ?, ?, ?, ?, ?)", *choice)
    if not choice.hides:
        store.run("UPDATE claims SET ended_by = NULL WHERE record = ? AND start >= ? AND start < ?", *choice[:3])


def hand_on(store: Store, wrong: Row, right: Row) -> None:
    """Inside a write: a choice about a whole record holds for its correction. Others hold by their words."""
    for choice in choices(store, wrong.scope, None):
        if choice[:3] == (wrong.n, 0, len(wrong.text)):
            choose(store, choice._replace(record=right.n, stop=len(right.text), at=store.clock.later()))
