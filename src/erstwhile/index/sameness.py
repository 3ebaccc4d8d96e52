"""Decide of each write whether it is new, repeats a record, or repeats one that was forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from erstwhile.errors import InputError
from erstwhile.index import ids
from erstwhile.index.drafts import Draft
from erstwhile.index.engine import Engine
from erstwhile.store import records, tombstones
from erstwhile.store.passages import Card
from erstwhile.store.records import Row, key_of
from erstwhile.store.tombstones import Tombstone, author_of

NEW, ADDED, UNCHANGED, FORGOTTEN, REFUSED = "", "added", "unchanged", "forgotten", "refused"


@dataclass(slots=True)
class Entry:
    """A draft on its way in, and what became of it."""

    draft: Draft
    place: str = ""
    outcome: str = NEW
    number: int = 0
    id: str = ""
    """The draft's own id, or an alternative where a different record has that."""
    repeats: "Entry | None" = None
    """The earlier entry of its batch that it is the same as."""
    same_id: bool = False
    """Whether it repeats a record by its id, and not only by a key."""
    error: InputError | None = None
    notice: str | None = None
    cards: list[Card] = field(default_factory=list)

    @property
    def keys(self) -> tuple[int, ...]:
        """All that the record is known by: its id's key, then the draft's own."""
        return key_of(self.id or self.draft.row.id), *self.draft.keys


def classify(engine: Engine, entries: Sequence[Entry], *, revive: bool) -> None:
    """Set each entry's id, and the outcome of those that are not new. `revive` counts forgotten ones as new."""
    known = _Known(engine, [entry.draft for entry in entries])
    for entry in entries:
        known.classify(entry, revive)


def lift(engine: Engine, entries: Sequence[Entry]) -> None:
    """Inside a write: lift the tombstones of records that have been written again on purpose."""
    store = engine.store
    found = tombstones.under(store, [key for entry in entries for key in entry.keys], engine.bound)
    lifted = [
        one._replace(at=max(engine.store.clock.later(), one.at + 1), lifted=1)
        for entry in (entries if found else ())
        for key in entry.keys
        for one in found.get(key, ())
        if not one.lifted and one.covers(entry.draft.row)
    ]
    tombstones.save(store, lifted)


def _is_same(held: Row, draft: Draft) -> bool:
    """Whether a record with an id that the draft could have is the draft's."""
    return author_of(held) == author_of(draft.row) and (held.at == draft.row.at or not draft.dated)


class _Known:
    """What the store, and the earlier entries of one batch, know of the batch's ids and keys."""

    def __init__(self, engine: Engine, drafts: Sequence[Draft]) -> None:
        self._store, self._bound = store, bound = engine.store, engine.bound
        self._rows = records.without_text(store, [draft.row.id for draft in drafts])
        self._numbers = records.known_keys(store, [key for draft in drafts for key in draft.keys])
        self._tombstones: dict[int, list[Tombstone]] = {}
        if tombstones.exist(store):
            keys = [key for draft in drafts for key in (key_of(draft.row.id), *draft.keys, *draft.elsewhere)]
            self._tombstones = tombstones.under(store, keys, bound)
        self._new_ids: dict[str, Entry] = {}
        self._new_keys: dict[int, Entry] = {}

    def classify(self, entry: Entry, revive: bool) -> None:
        draft = entry.draft
        entry.id, entry.error = self._id_for(draft), None
        entry.repeats = self._new_ids.get(entry.id)
        entry.number = held.n if (held := self._rows.get(entry.id)) else 0
        entry.same_id = bool(entry.number or entry.repeats)
        if not entry.same_id and draft.keys:
            entry.number = next(filter(None, map(self._numbers.get, draft.keys)), 0)
            entry.repeats = None if entry.number else next(filter(None, map(self._new_keys.get, draft.keys)), None)
        if entry.number or entry.repeats:
            entry.outcome = UNCHANGED
        elif not revive and self._tombstones and self._was_forgotten(entry):
            entry.outcome = FORGOTTEN
            return
        else:
            entry.outcome, self._new_ids[entry.id] = NEW, entry
        for key in draft.keys:
            self._new_keys.setdefault(key, entry.repeats or entry)

    def _id_for(self, draft: Draft) -> str:
        """The id of the draft's record: its usual one, unless that is or was another record's."""
        row = draft.row
        first = self._holder(row.id)
        buried = self._buried(key_of(row.id)) if self._tombstones and not first else []
        if _is_same(first, draft) if first else not buried:
            return row.id
        by_author, by_time = others = list(ids.alternatives(row))
        self._rows |= records.without_text(self._store, others)
        self._tombstones |= tombstones.under(self._store, list(map(key_of, others)), self._bound)
        for id in others:
            if (held := self._holder(id)) and _is_same(held, draft):
                return id
        if any(one.covers(row) for one in buried):
            return row.id
        return by_time if self._holder(by_author) or (first and author_of(first) == author_of(row)) else by_author

    def _holder(self, id: str) -> Row | None:
        return earlier.draft.row if (earlier := self._new_ids.get(id)) else self._rows.get(id)

    def _buried(self, key: int) -> list[Tombstone]:
        return [one for one in self._tombstones.get(key, ()) if not one.lifted]

    def _was_forgotten(self, entry: Entry) -> bool:
        keys = *entry.keys, *entry.draft.elsewhere
        return any(one.covers(entry.draft.row) for key in keys for one in self._buried(key))
