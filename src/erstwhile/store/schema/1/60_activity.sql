-- The query log: each recall, and each turn that was given context. Old entries are pruned.
CREATE TABLE queries (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    session TEXT,
    question TEXT NOT NULL,
    options TEXT NOT NULL,
    verdict TEXT,
    settled BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX queries_by_time ON queries (at);
CREATE INDEX queries_unsettled ON queries (session, at) WHERE settled = 0;

-- What each query brought up. `item` is the id of a record or of something on the agenda; `start` is where the
-- passage shown begins in its text. `label` is null until a turn has been seen to follow.
CREATE TABLE surfaced (
    query TEXT NOT NULL REFERENCES queries (id) ON DELETE CASCADE,
    place BIGINT NOT NULL,
    item TEXT NOT NULL,
    block TEXT NOT NULL,
    paths TEXT NOT NULL,
    start BIGINT NOT NULL,
    label TEXT,
    PRIMARY KEY (query, place)
) WITHOUT ROWID;

-- When a session was last opened, compacted or shown a record: `mark` is `opened`, `compacted` or the record's id.
CREATE TABLE session_marks (
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    mark TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (session, scope, mark)
) WITHOUT ROWID;
CREATE INDEX session_marks_by_time ON session_marks (at);
