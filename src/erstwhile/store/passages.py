"""Passages: what ranking knows about each piece of a record."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import state
from erstwhile.store.protocol import PASSAGE_BITS, Posting, Store, View
from erstwhile.store.records import Row
from erstwhile.store.scopes import visible_from


class Card(NamedTuple):
    """One passage as stored. `index.cards` packs and unpacks the blobs."""

    id: int
    record: int
    at: int
    voice: int
    thread: int | None
    digest: int
    vector: bytes | None
    profile: bytes
    terms: bytes
    names: bytes
    """Keys that lead from this passage to others about the same things."""
    marks: bytes
    """Keys beside its terms that this passage is found by."""
    dates: bytes
    tokens: bytes | None

    def posting(self) -> Posting:
        """What the search indexes hold of this passage."""
        keys = set(memoryview(self.terms + self.marks).cast("I"))
        return Posting(self.id, self.at, self.voice, self.digest, len(self.terms) // 4, sorted(keys), self.vector)


class Voice(NamedTuple):
    """A combination of the fields that reads filter on. A missing speaker is the empty text."""

    scope: str
    speaker: str
    source: str
    kind: str

    def passes(self, view: View) -> bool:
        """Whether the view's speaker, source and kind filters let it through."""
        tests = (self.speaker.casefold(), view.speakers), (self.source, view.sources), (self.kind, view.kinds)
        return all(not wanted or value in wanted for value, wanted in tests)


_COLUMNS = ", ".join(Card._fields)


def voice_of(row: Row) -> Voice:
    """The voice that a record was written in."""
    return Voice(row.scope, row.speaker or "", row.source, row.kind)


def number_voices(store: Store, rows: Sequence[Row]) -> dict[Voice, int]:
    """The number of each voice among `rows`, adding those that are new."""
    first = {voice_of(row): row.at for row in sorted(rows, key=lambda row: -row.at)}
    numbers = {}
    for voice, at in first.items():
        found = store.rows(
            "SELECT n, first_at FROM voices WHERE scope = ? AND speaker = ? AND source = ? AND kind = ?", *voice
        ) or store.rows(
            "INSERT INTO voices (scope, speaker, source, kind, first_at) VALUES (?, ?, ?, ?, ?) RETURNING n, first_at",
            *(*voice, at),
        )
        numbers[voice] = found[0][0]
        if at < found[0][1]:
            store.run("UPDATE voices SET first_at = ? WHERE n = ?", at, numbers[voice])
    return numbers


def voices(store: Store, scope: str, now: int | None) -> dict[int, Voice]:
    """The voices that a read in `scope` had heard by `now`."""
    condition, parameters = visible_from(scope)
    rows = store.rows(f"SELECT n, first_at, scope, speaker, source, kind FROM voices WHERE {condition}", *parameters)
    return {row[0]: Voice(*row[2:]) for row in rows if now is None or row[1] <= now}


def insert(store: Store, cards: Sequence[Card]) -> None:
    """Save cards and make them searchable."""
    store.run_many(f"INSERT INTO passages ({_COLUMNS}) VALUES ({', '.join('?' * len(Card._fields))})", cards)
    store.add_postings([card.posting() for card in cards])
    state.mark_changed(store)


def delete(store: Store, records: Sequence[int], *, in_place: bool = False) -> list[Card]:
    """Remove the passages of some records from the table and the indexes, and return them.

    Every process then drops what it has cached, unless it is done `in_place`. That is for passages that never return.
    """
    cards = [card for record in sorted(records) for card in of_record(store, record)]
    if in_place:
        store.erase_postings([card.posting() for card in cards])
    else:
        store.drop_postings([card.posting() for card in cards])
        state.advance(store, "generation")
    store.run("DELETE FROM passages WHERE id IN ?", [card.id for card in cards])
    state.mark_changed(store)
    return cards


def first_encoded(store: Store, numbers: Sequence[int]) -> dict[int, Card]:
    """The card of each record's first passage, where that has a vector."""
    return {card.record: card for card in by_ids(store, [number << PASSAGE_BITS for number in numbers]) if card.vector}


def by_ids(store: Store, ids: Sequence[int]) -> list[Card]:
    """Those of the cards that exist, in no order."""
    return list(map(Card._make, store.rows(f"SELECT {_COLUMNS} FROM passages WHERE id IN ?", list(ids))))


def of_record(store: Store, record: int) -> list[Card]:
    """Every card of one record, in order."""
    query = f"SELECT {_COLUMNS} FROM passages WHERE id >= ? AND id < ? ORDER BY id"
    return list(map(Card._make, store.rows(query, record << PASSAGE_BITS, (record + 1) << PASSAGE_BITS)))


def after_id(store: Store, passage: int, limit: int) -> list[Card]:
    """The next cards in the order that they were written."""
    query = f"SELECT {_COLUMNS} FROM passages WHERE id > ? ORDER BY id LIMIT ?"
    return list(map(Card._make, store.rows(query, passage, limit)))


def unencoded(store: Store, limit: int) -> list[int]:
    """Records with a passage that has no vector yet, last written first."""
    query = "SELECT DISTINCT record FROM passages WHERE vector IS NULL ORDER BY record DESC LIMIT ?"
    return [record for (record,) in store.rows(query, limit)]


def count_unencoded(store: Store, among_voices: Sequence[int] | None = None, now: int | None = None) -> int:
    """How many records have a passage with no vector yet."""
    query = "SELECT count(DISTINCT record) FROM passages WHERE vector IS NULL"
    parameters: list[object] = []
    for test, value in (("voice IN ?", among_voices), ("at <= ?", now)):
        if value is not None:
            query += f" AND {test}"
            parameters.append(value)
    return int(store.rows(query, *parameters)[0][0])


def set_vectors(store: Store, cards: Sequence[Card]) -> None:
    """Save the vectors and tokens of those cards that still exist."""
    existing = {id for (id,) in store.rows("SELECT id FROM passages WHERE id IN ?", [card.id for card in cards])}
    cards = [card for card in cards if card.id in existing]
    rows = [(card.vector, card.tokens, card.id) for card in cards]
    store.run_many("UPDATE passages SET vector = ?, tokens = ? WHERE id = ?", rows)
    store.set_vectors([card.posting() for card in cards])
    state.mark_changed(store)


def _turn(beyond: str, order: str, skip: int) -> str:
    return (
        f"(SELECT b.record FROM passages b WHERE b.thread = a.thread AND (b.at, b.record) {beyond} (a.at, a.record)"
        f" ORDER BY b.at {order}, b.record {order} LIMIT 1 OFFSET {skip})"
    )


_TURNS = ", ".join([_turn("<", "DESC", 1), _turn("<", "DESC", 0), "a.record", _turn(">", "", 0), _turn(">", "", 1)])


def turns(store: Store, records: Sequence[int]) -> list[tuple[int | None, ...]]:
    """For each record, five in a row with it in the middle; None where its session has no such turn."""
    return store.rows(f"SELECT {_TURNS} FROM passages a WHERE a.id IN ?", [n << PASSAGE_BITS for n in records])
