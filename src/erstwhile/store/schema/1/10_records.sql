-- Instants are microseconds since 1970, UTC. The root scope is the empty text.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- `edition` rises with any change that a recall could notice; `generation` when indexed passages were removed.
-- `records` is the last record number handed out, so that a batch can be numbered before it is inserted.
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('edition', 0), ('generation', 0), ('records', 0);

CREATE TABLE records (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    at BIGINT NOT NULL,
    speaker TEXT,
    session TEXT,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    ref TEXT,
    origin TEXT,
    recorded_at BIGINT NOT NULL,
    expires_at BIGINT,
    meta TEXT,
    text TEXT NOT NULL
);
CREATE INDEX records_by_time ON records (at);
CREATE INDEX records_by_session ON records (session, at);
CREATE INDEX records_by_scope ON records (scope, at);
CREATE INDEX records_by_ref ON records (ref) WHERE ref IS NOT NULL;
CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

-- Hashes by which importers and hooks know a record again, whatever file or session it turns up in.
CREATE TABLE record_keys (
    key BIGINT PRIMARY KEY,
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX record_keys_by_record ON record_keys (record);

-- Hashes of the ids and keys of forgotten records, so that no import brings them back.
CREATE TABLE forgotten (key BIGINT PRIMARY KEY, at BIGINT NOT NULL) WITHOUT ROWID;

-- Appended, never overwritten: a record is retired if its last row up to some instant says so.
CREATE TABLE retirements (
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    retired BIGINT NOT NULL,
    PRIMARY KEY (record, at)
) WITHOUT ROWID;

-- `later` supersedes, disputes or was caused by `earlier`. See store/links.py.
CREATE TABLE links (
    later BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    earlier BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    basis TEXT NOT NULL,
    at BIGINT NOT NULL,
    effective BIGINT NOT NULL,
    confidence REAL NOT NULL,
    review TEXT,
    reviewed_at BIGINT,
    PRIMARY KEY (later, earlier, kind)
) WITHOUT ROWID;
CREATE INDEX links_by_earlier ON links (earlier);
