-- Derived from the records, and rebuilt from them on demand.

-- Each combination that a read can filter on, so that a passage needs one small number for all four.
CREATE TABLE voices (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    speaker TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    first_at BIGINT NOT NULL,
    UNIQUE (scope, speaker, source, kind)
);

-- `thread` is a hash of scope and session, set on a record's first passage. index/cards.py packs the blobs.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    record BIGINT NOT NULL,
    at BIGINT NOT NULL,
    voice BIGINT NOT NULL,
    thread BIGINT,
    digest BIGINT NOT NULL,
    vector BLOB,
    profile BLOB NOT NULL,
    terms BLOB NOT NULL,
    names BLOB NOT NULL,
    marks BLOB NOT NULL,
    dates BLOB NOT NULL,
    tokens BLOB
);
CREATE INDEX passages_by_turn ON passages (thread, at, record) WHERE thread IS NOT NULL;
CREATE INDEX passages_unencoded ON passages (record, voice, at) WHERE vector IS NULL;
