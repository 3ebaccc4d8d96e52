"""Import a file, folder or zip.

Records commit in batches, and a file is noted as done only after its last. So an import that was killed is resumed by
running it again: finished files are passed over, and in the unfinished one the stored rows are recognised.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from erstwhile.errors import FormatError, InputError, ModelError
from erstwhile.index import batches
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import Engine
from erstwhile.ingest import projects
from erstwhile.ingest.databases import is_database
from erstwhile.ingest.deleted import deleted_documents, end_document, is_unmounted
from erstwhile.ingest.detect import EXPORT, EmptyError, UnrelatedError, detect
from erstwhile.ingest.drafting import drafted
from erstwhile.ingest.files import READ_ERRORS, Archive, decompressed, file_at, files_under, is_zip, reason_of
from erstwhile.ingest.keys import key
from erstwhile.ingest.reader import UNDERSTOOD, File, Note, Problem, Reader, Row
from erstwhile.ingest.readers import documents
from erstwhile.ingest.reconcile import reconciled
from erstwhile.ingest.replies import rejoined
from erstwhile.ingest.resume import Resumption
from erstwhile.ingest.rows import ROOT, finished, scope_of_document
from erstwhile.ingest.versions import Version
from erstwhile.ingest.workspaces import CompanionError
from erstwhile.language.secrets import mask
from erstwhile.store import imports, records
from erstwhile.types import Progress, Written, to_micros

_ROWS_BETWEEN_REPORTS = 100
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass
class Imported(Written):
    """What an import did."""

    failed: int = 0
    """Files that were refused, broke off or gave nothing. A bad line alone is a problem, but does not fail its file."""
    deleted: int = 0
    """Records that were deleted here, because the store that wrote an export had forgotten them."""
    ended: int = 0
    """Sections that are no longer in force, because their documents were deleted."""


@dataclass
class _Reading:
    """What is known of the file in hand."""

    rows: int = 0
    scope: str = ""
    understood: bool = False


def ingest(
    engine: Engine,
    path: str | os.PathLike[str],
    *,
    scope: str | None = None,
    shared: bool = False,
    wait: bool = True,
    dry_run: bool = False,
    revive: bool = False,
    progress: Progress | None = None,
    deletions: bool = True,
) -> Imported:
    """Import what is at `path`. `progress` is told of bytes. Only a path that cannot be opened raises.

    A caller with several folders switches `deletions` off and uses `Import.end_deleted` last, since files move.
    """
    run = Import(engine, target(engine, scope, shared=shared), wait, dry_run, revive, progress)
    root = resolved(path)
    try:
        entries = list(files_under(root)) if root.is_dir() else [file_at(root)]
    except READ_ERRORS as error:
        raise FormatError(f"{root}: {reason_of(error)}") from None
    if not entries:
        run.result.notes.append(f"{root}: the folder holds no files")
    run.take(entries, named=not root.is_dir())
    if deletions and root.is_dir():
        run.end_deleted(root)
    return run.result


def target(engine: Engine, scope: str | None, *, shared: bool) -> str:
    """The scope that an import is asked for: empty to leave it to each file, `ROOT` to share with every scope."""
    path = engine.scope(scope)
    if shared and path:
        raise InputError("shared", f"puts the import in the root, so it cannot also be in {path}")
    return ROOT if shared else path


def resolved(path: object) -> Path:
    """The absolute path, through any links, under which a file is known."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fsdecode(path):
        raise InputError("path", f"{path!r:.80} is not the path of a file or folder")
    return Path(os.path.realpath(os.path.expanduser(os.fsdecode(path))))  # noqa: PTH111 (which never raises)


@dataclass
class Import:
    """One run over some files."""

    engine: Engine
    scope: str = ""
    wait: bool = True
    dry_run: bool = False
    revive: bool = False
    """Take in records that were forgotten."""
    progress: Progress | None = None
    since: datetime | None = None
    """Leave out what was said before then."""
    result: Imported = field(default_factory=Imported)
    _done: int = 0
    _total: int = 0
    _archive: Archive | None = None
    _problems: int = 0

    def __post_init__(self) -> None:
        self._project = projects.for_import(self.engine, dry_run=self.dry_run or bool(self.scope))
        self._preview = batches.Preview(self.engine, revive=self.revive)
        self._own_file = os.path.realpath(self.engine.store.location)

    def take(self, entries: Sequence[File | Problem | Note], *, named: bool) -> Imported:
        """Import files. `named`: the user chose each, so one in no known format is a failure and not a note."""
        self._total = sum(entry.size for entry in entries if isinstance(entry, File))
        for entry in entries:
            if isinstance(entry, File):
                self._file(entry, named)
                self._done += entry.size
                self._advance(0)
            else:
                self._tell(entry, fails=True)
        if self._problems > batches.MOST_PROBLEMS:
            self.result.problems.append(f"more than {batches.MOST_PROBLEMS:,} problems: the rest are only counted")
        if self.wait and not self.dry_run:
            try:
                catch_up(self.engine)
            except ModelError as error:
                self.result.notes.append(f"stored for keyword search only, vectors to follow: {error}")
        self.result.notes = list(dict.fromkeys(self.result.notes))
        return self.result

    def end_deleted(self, root: Path) -> None:
        """End the sections of the documents that are gone from `root`. The caller has seen that its folder is there."""
        store, scope = self.engine.store, "" if self.scope == ROOT else self.scope
        with suppress(OSError):  # a folder that cannot be read says nothing of its files
            if root.is_dir() and is_unmounted(store, root, note=not self.dry_run):
                return
            for path in deleted_documents(store, root, scope):
                if self.dry_run:
                    self._tell(Note(path, "it is gone; unless it was renamed, its sections would be superseded"))
                elif ended := end_document(self.engine, path, scope):
                    self.result.ended += ended
                    self._tell(Note(path, "it is gone, so its sections are superseded and stay as history"))

    def _file(self, file: File, named: bool) -> None:
        store, result = self.engine.store, self.result
        if file.name.removesuffix("-wal").removesuffix("-shm") == self._own_file:
            # Closing it after a look would drop the locks that SQLite holds on it.
            self._tell((Problem if named else Note)(file.name, "it is the store itself"), fails=True)
            return
        # A file that was read only from some time on is not done, as far as a whole import is concerned.
        partly = [to_micros(self.since)] if self.since else []
        identity, file.project = records.key_of(key(file.name, self.scope, *partly)), self._project
        if file.stamp and not self.revive and (found := imports.found_in(store, identity, file.stamp)) is not None:
            result.unchanged += found
            return
        stored, problems, reading = (
            result.added + result.unchanged,
            self._problems,
            _Reading(scope=self.scope.strip(ROOT)),
        )
        resumption = Resumption(store, identity, file) if file.path else None
        try:
            if is_database(file):
                file.encoding = None
            # The problems of a finished file are all told again, so that none is forgotten.
            from_top = self.revive or (not file.growing and imports.stamp_of(store, identity) == "")
            reader = self._read(file, named, reading, resumption.begin(from_top=from_top) if resumption else None)
        except READ_ERRORS as error:
            is_harmless = isinstance(error, EmptyError) or (isinstance(error, UnrelatedError) and not named)
            self._tell((Note if is_harmless else Problem)(file.name, reason_of(error)), fails=True)
            return
        if resumption and reader is not EXPORT and not self.dry_run:
            stamp = file.stamp if self._problems == problems and not file.waiting else ""
            live = file.name if reader and reader.live and reading.rows else None
            found = result.added + result.unchanged - stored
            modified = to_micros(file.modified)
            with store.writing():
                imports.save_file(store, imports.ImportedFile(identity, stamp, found, live, reading.scope, modified))
                if reader and (reader.live or file.reached):
                    resumption.save(reader)

    def _read(self, file: File, named: bool, reading: _Reading, reader: Reader | None) -> Reader | None:
        if file.path and is_zip(file):
            self._zip(file)
            return None
        file = decompressed(file, self._archive)
        reader = reader or detect(file, named=named)
        if reader is EXPORT:
            self._merge(file, named)
            return reader
        rows, is_document = self._rows(reader, file, reading), reader is documents.READER
        try:
            written = self._document(file, list(rows)) if is_document else self._store(reader, file, rows)
        except CompanionError as error:
            if named:
                raise
            self._tell(Note(str(file.root), str(error)))
            return None
        if file.start:
            reading.rows += file.start.rows
            written.unchanged += file.start.rows
        if reading.rows and not (file.encoding or "utf").startswith("utf"):
            self._tell(Note(file.name, f"read as {file.encoding}, a guess; if letters look wrong, save it as UTF-8"))
        refused = bool(written.problems) and not written.added + written.unchanged
        self._absorb(written)
        if refused and batches.FORGOTTEN_NOTE not in written.notes:
            raise FormatError("none of its rows could be stored")
        if reading.rows and reader is not documents.READER and file.suffix in documents.SUFFIXES and not self.dry_run:
            self.result.ended += end_document(self.engine, mask(file.name), self.scope.strip(ROOT))  # once read as one
        if not reading.rows and reading.understood:
            self._tell(Note(file.name, UNDERSTOOD.reason))
        elif not reading.rows:
            raise FormatError(f"it was read as {reader.name} but gave no messages; the format may have changed")
        return reader

    def _zip(self, file: File) -> None:
        result = self.result
        before = result.added, result.unchanged, result.skipped, result.failed
        self._archive = Archive(file)
        try:
            for member in self._archive.files():
                if isinstance(member, File):
                    self._file(member, named=False)
                else:
                    self._tell(member, fails=True)
        finally:
            self._archive = None
        if before == (result.added, result.unchanged, result.skipped, result.failed):
            raise UnrelatedError("the zip holds no history or document")

    def _rows(self, reader: Reader, file: File, reading: _Reading) -> Iterator[Row]:
        rows = finished(self.engine, reader, file, self.scope, dry_run=self.dry_run)
        try:
            for found in rejoined(self.engine, file, rows) if reader.live and not self.scope else rows:
                if isinstance(found, dict):
                    reading.rows += 1
                    reading.scope = reading.scope or (reader.live and found.get("scope")) or ""
                    if _UNDECODED.search(f"{found.get('speaker')} {found.get('text')}"):
                        self._tell(Note(found["origin"], f"what is not valid {file.encoding} is stored as \ufffd"))
                    if reading.rows % _ROWS_BETWEEN_REPORTS == 1:
                        self._advance(file.position)
                    if not self._is_earlier(found):
                        yield found
                elif found is UNDERSTOOD:
                    reading.understood = True
                else:
                    self._tell(found)
        except READ_ERRORS as error:  # caught here, so that the rows before it are still written
            if not reading.rows:
                raise
            self._tell(Problem(file.name, reason_of(error)), fails=True)

    def _is_earlier(self, row: Row) -> bool:
        with suppress(InputError):  # the writer reports it
            return self.since is not None and self.engine.instant("at", row["at"]) < to_micros(self.since)
        return False

    def _store(self, reader: Reader, file: File, rows: Iterable[Row]) -> Written:
        return reconciled(self.engine, reader, file, rows, self._write, dry_run=self.dry_run)

    def _write(self, rows: Iterable[Row]) -> Written:
        drafts = drafted(self.engine, rows)
        if self.dry_run:
            return self._preview.count(drafts)
        return batches.write_many(self.engine, drafts, wait=self.wait, revive=self.revive)

    def _document(self, file: File, sections: list[Row]) -> Written:
        scope = scope_of_document(self.engine, file, self.scope, dry_run=self.dry_run)
        version = Version(self.engine, file, sections, scope)
        written = self._store(documents.READER, file, version.rows)
        if not self.dry_run:
            version.finish()
        return written

    def _merge(self, file: File, named: bool) -> None:
        """An export that was only met in a folder or a zip deletes nothing."""
        if self.scope:
            raise FormatError("an export keeps its own scopes; import it without one")
        from erstwhile.ingest.restore import Merge, restore_export

        merge = Merge(self.engine, deletes=named, dry_run=self.dry_run, revive=self.revive)
        with file.text() as lines:
            written = restore_export(merge, lines, file.name, lambda *_: self._advance(file.position))
        self.result.failed += bool(written.problems)
        self.result.deleted += merge.deleted
        self._absorb(written)

    def _absorb(self, written: Written) -> None:
        room = max(0, batches.MOST_PROBLEMS - self._problems)
        self._problems += len(written.problems)
        written.problems = [mask(problem) for problem in written.problems[:room]]  # they quote what they refuse
        self.result.absorb(written)

    def _tell(self, found: Problem | Note, *, fails: bool = False) -> None:
        line = f"{found.origin}: {found.reason}"
        if isinstance(found, Problem):
            self._absorb(Written(skipped=1, problems=[line]))
            self.result.failed += fails
        elif len(self.result.notes) < batches.MOST_PROBLEMS and self.result.notes[-1:] != [line]:
            self.result.notes.append(line)

    def _advance(self, position: int) -> None:
        if self.progress:
            position = self._archive.position(position) if self._archive else position
            self.progress(min(self._done + position, self._total), self._total)
