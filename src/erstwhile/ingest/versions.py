"""Store a document so that an edit replaces the earlier version, section by section."""

import json
from collections.abc import Sequence
from contextlib import suppress
from os.path import isfile

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.ingest.drafting import FORGOTTEN_WITH, UNMASKED, UNSCOPED_KEYS
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.keys import key
from erstwhile.ingest.reader import File, Row
from erstwhile.ingest.sections import front_matter
from erstwhile.ingest.sections import sections as split
from erstwhile.language.fields import scope_path
from erstwhile.language.secrets import MASK, mask
from erstwhile.store import corrections, endings, imports, links, records, tombstones
from erstwhile.store.protocol import Store
from erstwhile.types import from_micros, to_micros

_MOST_COMPARISONS = 20_000


def held_elsewhere(store: Store, numbers: Sequence[int], path: str) -> set[int]:
    """Those sections that a document which still exists has, other than the one at `path`."""
    return {n for holder, n in imports.holders(store, numbers) if holder != path and isfile(holder)}  # noqa: PTH113


def _note_unmasked(file: File, rows: list[Row]) -> None:
    """A section may have been forgotten when its secret was not yet masked."""
    with file.text() as stream:
        bodies = {f"{file.name}:{line}": body for line, _, body in split(front_matter(stream.read())[1])}
    for row in rows:
        if body := bodies.get(row["origin"]):
            row[UNMASKED] = f"{row['meta'].get('heading', '')}\n\n{body}".strip("\n")
            if (with_card := mask(row[UNMASKED], with_cards=False)) != row["text"]:
                row[FORGOTTEN_WITH] = [*row.get(FORGOTTEN_WITH, ()), tombstones.name_of_section(with_card)]


class Version:
    """One import of a document. Write `rows`, then `finish`; doing so again after a crash ends in the same state."""

    def __init__(self, engine: Engine, file: File, sections: list[Row], scope: str | None) -> None:
        self._store, self._path = engine.store, mask(file.name)
        self._scope = scope_path(scope)
        self._session = "doc-" + key(self._path)[:12]
        self._now, self._returned = engine.now(), False
        self._before = {row.n: row for row in self._earlier()}
        latest = max((row.at for row in self._before.values()), default=None)
        self._edited = to_micros(file.modified) if latest is None else max(to_micros(file.modified), latest + 1)
        self.rows = [self._row(section) for section in sections]
        if (masked := [row for row in self.rows if MASK in row["text"]]) and tombstones.exist(self._store):
            _note_unmasked(file, masked)
        for row in self.rows if latest is not None else ():
            with suppress(InputError):  # an edit seldom moves the date in the front matter
                if engine.instant("at", row["at"]) <= (latest or 0):
                    row["at"] = from_micros(self._edited)

    def _earlier(self) -> list[records.Row]:
        if rows := [
            row for row in imports.sections_of(self._store, self._path, self._scope) if row.scope == self._scope
        ]:
            return rows
        # A store rebuilt from an export has the records, but not the list of sections.
        pages = records.pages(self._store, records.selection(self._scope, session=self._session))
        rows = [row for page in pages for row in page if row.scope == self._scope]
        numbers = [row.n for row in rows]
        ended, corrected = endings.known(self._store, numbers, None), corrections.wrong(self._store, numbers)
        by_user = corrections.among(self._store, numbers)  # the document still has the text that was corrected
        rows = [row for row in rows if row.n not in by_user]
        self._returned = bool(ended)
        return [row for row in rows if row.n not in ended and (row.n in corrected or not self._is_replaced(row.n))]

    def _is_replaced(self, number: int) -> bool:
        replacing = (number, links.SUPERSEDES, links.STATED)
        return any((link.earlier, link.kind, link.basis) == replacing for link in links.touching(self._store, [number]))

    def _row(self, section: Row) -> Row:
        name = first = key("doc", self._scope, section["text"])
        # Text that comes back is a new record: the old one stays as history.
        returns = False
        while (known := self._numbers([name])) and known[0] not in self._before:
            ended = bool(endings.known(self._store, known, None))
            if not ended and not self._is_replaced(known[0]):
                break
            name, returns = key(name, "again"), returns or ended
        if returns or (self._returned and name != first):
            section = section | {"at": from_micros(self._now)}
        elif not self._before:
            name = first  # a copy of an old version does not undo the edit
        row = section | {"scope": self._scope, "session": self._session, "ref": name, "keys": [name]}
        if section.get(FORMERLY, {}).get("scope") == "":  # of no project, so it may be a copy from any folder
            row[UNSCOPED_KEYS] = [key("doc", "", section["text"]), tombstones.name_of_section(section["text"])]
        if (text := section.get(FORMERLY, {}).get("text", section["text"])) != section["text"]:
            row[FORGOTTEN_WITH] = [
                key("doc", self._scope, text),
                key("doc", "", text),
                tombstones.name_of_section(text),
            ]
        return row

    def _numbers(self, names: list[str]) -> list[int]:
        return sorted(set(records.known_keys(self._store, [records.key_of(name) for name in names]).values()))

    def finish(self) -> None:
        """Supersede the sections that the document no longer has."""
        store = self._store
        with store.writing():
            now = records.by_numbers(store, self._numbers([row["ref"] for row in self.rows]))
            lost = [number for number in self._before if number not in now]
            imports.change_sections(store, self._path, list(now), lost)
            elsewhere = held_elsewhere(store, lost, self._path)
            gone = list(records.by_numbers(store, [number for number in lost if number not in elsewhere]).values())
            heirs = [row for row in now.values() if row.n not in self._before] or list(now.values())
            if heirs:
                pairs = zip(_successors(gone, heirs), gone, strict=True)
                links.add(store, [self._link(later, earlier) for later, earlier in pairs])
            else:
                endings.add(store, [(row.n, self._now, self._now) for row in gone])
                imports.change_sections(store, self._path, [row.n for row in gone], [])  # for `forget` to find

    def _link(self, later: records.Row, earlier: records.Row) -> links.Link:
        at = max(earlier.at, self._edited if later.n in self._before else later.at)
        return links.Link(later.n, earlier.n, links.SUPERSEDES, links.STATED, at, at)


def _heading(row: records.Row) -> str:
    return str(json.loads(row.meta or "{}").get("heading", ""))


def _successors(gone: Sequence[records.Row], heirs: Sequence[records.Row]) -> list[records.Row]:
    """For each lost section, the one that took its place: under the same heading if any is, and most alike."""
    by_heading: dict[str, list[records.Row]] = {}
    for heir in heirs:
        by_heading.setdefault(_heading(heir), []).append(heir)
    words = {row.n: set(row.text.lower().split()) for row in (*gone, *heirs)} if gone else {}
    chosen = []
    for row in gone:
        candidates = by_heading.get(_heading(row), heirs)[: max(1, _MOST_COMPARISONS // len(gone))]
        likeness = [len(words[row.n] & words[one.n]) / len(words[row.n] | words[one.n]) for one in candidates]
        chosen.append(candidates[likeness.index(max(likeness))])
    return chosen
