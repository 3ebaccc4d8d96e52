"""Recognise the rows that a store took in while it had format 1.

Such a record may lie in another scope than its row gets today, and may be masked differently. Either changes its id
and its keys, so it is found by its session, its `ref` or time, and its words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from erstwhile.errors import InputError
from erstwhile.index.drafts import IMPORT, make_draft
from erstwhile.index.engine import Engine
from erstwhile.ingest.drafting import FORMER_SESSION, OTHER_READING, UNDATED
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.keys import LONG_ID, key
from erstwhile.ingest.reader import File, Row
from erstwhile.ingest.readers import documents
from erstwhile.ingest.readers.messages import GUESSED
from erstwhile.ingest.repeats import REPEAT
from erstwhile.ingest.rows import fields_of
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.fields import storable
from erstwhile.language.secrets import MASK, mask
from erstwhile.store import endings, imported_rows, imports, records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row as Record

_CLOCK_SKEW = 60_000_000
_POSITION = re.compile(r"[:#][^/\\:#]*\Z")


class _Candidate(NamedTuple):
    number: int
    text: int
    masked: bool


Index = dict[int, list[_Candidate]]


class Format1:
    """Takes out of one file's rows those that such a store has, and counts them in `known`."""

    def __init__(self, engine: Engine, file: File, *, sections: bool, live: bool, dry_run: bool) -> None:
        self._engine, self._store, self._path = engine, engine.store, mask(file.name)
        self._sections, self._live, self._dry_run = sections, live, dry_run
        self.last = imported_rows.last_of_format_1(self._store)
        self._until = imported_rows.recorded_by(self._store, self.last) + _CLOCK_SKEW if self.last else 0
        self._sessions: dict[object, Index] = {}
        self._renamed: dict[tuple[str, str], str] = {}
        self.taken: set[int] = set()
        """The records that the file's rows were recognised as."""
        self.left_root: set[str] = set()
        """The scopes of the rows that format 1 put in the root."""
        self.known = 0

    def new(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The other rows."""
        for row in rows:
            formerly = row.pop(FORMERLY, {})
            if self.last and formerly.get("scope") == "" and row["scope"]:
                self.left_root.add(str(row["scope"]))
            if self.last and self._is_known(row, formerly):
                self.known += 1
            else:
                yield row

    def finish(self) -> None:
        """End the sections in the root that a document which left the root has lost: no link joins two scopes."""
        if not (self._sections and self.left_root) or self._dry_run:
            return
        held = [row.n for row in imports.sections_of(self._store, self._path, "") if not row.scope]
        if lost := [number for number in held if number <= self.last and number not in self.taken]:
            with self._store.writing():
                imports.change_sections(self._store, self._path, [], lost)
                ended = set(lost) - {number for _, number in imports.holders(self._store, lost)}
                now = self._engine.now()
                endings.add(self._store, [(number, now, now) for number in ended])

    def _is_known(self, row: Row, formerly: Row) -> bool:
        try:
            draft = make_draft(self._engine, fields_of(row), IMPORT)
        except InputError:  # the writer reports it
            return False
        if self._live and draft.row.at > self._until:
            return False
        names = {name: _stored((row | formerly).get(name)) for name in ("session", "speaker", "ref")}
        scope = mask(formerly.get("scope", draft.row.scope), with_cards=False)
        if formerly.get("opening") and (session := names["session"] or "").startswith(GUESSED):
            if (scope, session) not in self._renamed:
                self._renamed[scope, session] = self._session_opening(scope, formerly["opening"]) or _named_with_cards(
                    formerly["opening"], session
                )
            names["session"] = row[FORMER_SESSION] = self._renamed[scope, session]
        text = mask(storable(formerly["text"])) if "text" in formerly else draft.row.text
        wanted = draft.row._replace(scope=scope, text=text, **names)  # type: ignore[arg-type]
        found = self._find(wanted, dated=not row.get(UNDATED))
        if not found and (other := row.get(OTHER_READING)):
            found = self._find(wanted._replace(at=other), dated=True, swapped=True)
        if found and found.scope == draft.row.scope and not self._dry_run:
            records.add_keys(self._store, [(one, found.n) for one in draft.keys if found.id != draft.row.id])
        if found and self._live and found.source == "tool" and found.meta != draft.row.meta and not self._dry_run:
            with self._store.writing():  # format 1 did not keep a call's fields
                records.amend(self._store, found.n, self._store.clock.later(), found.expires_at, draft.row.meta)
        return found is not None

    def _session_opening(self, scope: str, opening: list[str]) -> str | None:
        """The session that opens with these texts masked differently, and so has another name."""
        texts = [mask(storable(said)) for text in opening if (said := strip_injected(text))]
        built = self._engine.caches.setdefault("format 1 openings", {})
        if scope not in built:
            turns: dict[str | None, list[int]] = {}
            index = defaultdict(list)
            for record in imported_rows.in_sessions_named(self._store, self.last, scope, GUESSED):
                if record.session not in turns:
                    index[hash(_start(record.text))].append(turns.setdefault(record.session, []))
                if record.source != "tool" and len(turns[record.session]) < 2:
                    turns[record.session].append(record.n)
            built[scope] = index
        for numbers in built[scope].get(hash(_start(texts[0])), ()) if texts else ():
            stored = sorted(records.by_numbers(self._store, numbers).values())[: len(texts)]
            old = [record.text for record in stored]
            if len(old) == len(texts) and all(map(_agree, old, texts)):
                return None if old == texts else stored[0].session
        return None

    def _find(self, wanted: Record, *, dated: bool, swapped: bool = False) -> Record | None:
        """The first record that no earlier row has claimed. `swapped`: under the other order of day and month."""
        index, text, masked = self._index(wanted), hash(wanted.text), MASK in wanted.text
        by_ref, by_time, by_words = self._places(wanted)
        # A turn that a hook captured has no ref, and a time of its own.
        places = [by_ref or (by_time if dated else by_words), *([by_words] if self._live else ())]
        for place in [by_words] if self._sections else places:
            for one in index.get(place, ()):
                if one.number in self.taken or not (one.text == text or one.masked or masked):
                    continue
                found = records.by_numbers(self._store, [one.number]).get(one.number)
                if found and swapped and not _same_file_or_line(found.origin or "", wanted.origin or ""):
                    continue  # the same words may well be said on 3 April and on 4 March
                if found and _agree(found.text, wanted.text) and self._fits(found, wanted, dated):
                    self.taken.add(found.n)
                    return found
        return self._in_another_session(wanted) if len(wanted.ref or "") >= LONG_ID else None

    def _in_another_session(self, wanted: Record) -> Record | None:
        """A fork repeats turns under their ids."""
        for found in imported_rows.with_refs(self._store, [wanted.ref or ""]):
            is_turn = found.kind == "message" and (found.scope, found.speaker) == (wanted.scope, wanted.speaker)
            if found.n <= self.last and is_turn and found.text != wanted.text and _agree(found.text, wanted.text):
                return found
        return None

    def _fits(self, found: Record, wanted: Record, dated: bool) -> bool:
        if self._sections:
            return bool(imports.holders(self._store, [found.n]))
        return self._live or not dated or found.at == wanted.at

    def _places(self, record: Record) -> tuple[int | None, int, int]:
        """Where a record is looked up: by its ref, if it has one of its own; by its time; by its first letters."""
        ref = None if self._sections or REPEAT.fullmatch(record.ref or "") else record.ref
        voice = record.speaker, record.source if self._live else None
        return hash((voice, ref)) if ref else None, hash((voice, record.at)), hash((voice, _start(record.text)))

    def _index(self, wanted: Record) -> Index:
        # What lies outside any session is much, and serves file after file. It holds no text, and never grows.
        session = None if self._sections else wanted.session
        built = self._sessions if session else self._engine.caches.setdefault("format 1", {})
        if (name := (wanted.scope, session, self._sections)) not in built:
            index = defaultdict(list)
            for record in imported_rows.up_to(self._store, self.last, wanted.scope, session, sections=self._sections):
                by_ref, *others = self._places(record)
                candidate = _Candidate(record.n, hash(record.text), MASK in record.text)
                for place in [by_ref] if by_ref else others:
                    index[place].append(candidate)
            built[name] = index
        return built[name]


def count_in_root(store: Store) -> int:
    """How many records imports put in the root under format 1, less the user's instructions for every project."""
    files = Counter[str]()
    for origin, count in imported_rows.origins_in_root(store, imported_rows.last_of_format_1(store)):
        files[_POSITION.sub("", origin)] += count
    return sum(count for name, count in files.items() if Path(name).is_absolute() and not _is_for_all(Path(name)))


def _is_for_all(path: Path) -> bool:
    return documents.scope_of(File(str(path), 0, datetime.now(UTC), lambda: path.open("rb"), path=path)) == ""


def _same_file_or_line(one: str, other: str) -> bool:
    return _POSITION.sub("", one) == _POSITION.sub("", other) or _POSITION.findall(one) == _POSITION.findall(other)


def _named_with_cards(opening: list[str], session: str) -> str:
    """The name that a session took from its opening when cards were not masked. That opening may be forgotten."""
    texts = [mask(strip_injected(text), with_cards=False) for text in opening]
    if all(mask(text) == text for text in texts):
        return session
    return GUESSED + key(*(key(" ".join(text.split())) for text in texts))[:12]


def _stored(name: object) -> str | None:
    """A name as format 1 kept it."""
    return None if name in (None, "") else mask(storable(str(name)), with_cards=False)


def _start(text: str) -> str:
    """Letters that come before any name of a secret has ended, and so are the same under any masking."""
    return mask(text[:200])[:4]


def _agree(old: str, new: str) -> bool:
    """Whether two texts differ only in what is masked."""
    if old == new:
        return True
    before, now = mask(old).split(), new.split()
    if before[-1:] == now[-1:] == ["…"]:  # cut to a length, and so at another word
        shared = max(1, min(len(before), len(now)) - 2)
        before, now = before[:shared], now[:shared]
    return MASK in old + new and len(before) == len(now) and all(map(_same_word, zip(before, now, strict=True)))


def _same_word(pair: tuple[str, str]) -> bool:
    if MASK not in pair[0] and MASK not in pair[1]:
        return pair[0] == pair[1]
    starts = sorted((word.partition(MASK)[0] for word in pair), key=len)
    ends = sorted((word.rpartition(MASK)[2] for word in pair), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
