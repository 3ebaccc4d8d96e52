"""Keep, in the store, the point from which a growing transcript is read on."""

import json
from dataclasses import asdict
from functools import partial
from hashlib import blake2b

from erstwhile.ingest.databases import is_database
from erstwhile.ingest.reader import File, Reader, ResumePoint
from erstwhile.ingest.readers import built_in
from erstwhile.store import imports
from erstwhile.store.protocol import Store
from erstwhile.types import DAY, present, to_micros

KEPT_FOR = 30 * DAY
"""A transcript that has not changed for this long has no resume point."""

_VERSION = 3
"""Raise it when a reader's saved state or counts change their meaning."""
_SAMPLES, _SAMPLE_SIZE = 32, 4096


def _fingerprint(file: File, size: int) -> str:
    """A hash of which file this is, and of evenly spread samples of its first `size` bytes, both ends included."""
    digest = blake2b(f"{_VERSION} {file.path and file.path.stat().st_ino}".encode(), digest_size=12)
    with file.open() as stream:
        for start in sorted({max(0, size - _SAMPLE_SIZE) * n // _SAMPLES for n in range(_SAMPLES + 1)}):
            stream.seek(start)
            digest.update(stream.read(min(size, _SAMPLE_SIZE)))
    return digest.hexdigest()


class Resumption:
    """One import of one file: `begin` before it is read, and `save` once its rows are committed."""

    def __init__(self, store: Store, identity: int, file: File) -> None:
        self._store, self._identity, self._file = store, identity, file
        self._saved = imports.resume_point(store, identity)
        self._fingerprint = ""

    def begin(self, *, from_top: bool) -> Reader | None:
        """If the file has only grown since its last import, set `file.start` and return its reader."""
        file = self._file
        self._fingerprint = _fingerprint(file, file.size)  # now, since the file may be replaced while it is read
        if self._saved is None or from_top:
            return None
        saved = json.loads(self._saved)
        grown = file.size > saved["size"] or file.stamp == saved["stamp"]
        if saved["encoding"] is None:  # a database changes anywhere, and its reader knows what it has seen
            if not is_database(file):
                return None
        elif not grown or _fingerprint(file, saved["size"]) != saved["fingerprint"]:
            return None
        file.encoding, file.start = saved["encoding"], ResumePoint(**saved["point"])
        file.counted_before = partial(imports.times_counted, self._store, self._identity, file.start.steps)
        return next(reader for reader in built_in() if reader.name == saved["reader"])

    def save(self, reader: Reader) -> None:
        """Inside a write: keep the point that the reader reached, unless another import has moved it meanwhile."""
        store, file, oldest = self._store, self._file, present() - KEPT_FOR
        if imports.resume_point(store, self._identity) != self._saved:
            return
        if file.start is None:
            imports.drop_resume_points(store, self._identity, oldest)
        if file.reached and (modified := to_micros(file.modified)) >= oldest:
            known = {"size": file.size, "stamp": file.stamp, "fingerprint": self._fingerprint}
            saved = known | {"reader": reader.name, "encoding": file.encoding, "point": asdict(file.reached)}
            imports.save_resume_point(store, self._identity, modified, json.dumps(saved), file.counts)
