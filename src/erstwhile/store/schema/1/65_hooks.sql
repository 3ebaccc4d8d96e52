-- What hooks have reported, as hashes and times only. An event that is here is never applied again.
CREATE TABLE hook_events (
    conversation BIGINT NOT NULL,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    digest BIGINT NOT NULL,
    PRIMARY KEY (conversation, at, kind)
) WITHOUT ROWID;

-- Transcripts, memory files and documents that are followed for a while after a hook named them.
-- `stamp` is the file's size and time when it was last imported. An empty `scope` leaves it to the importer.
CREATE TABLE hook_files (
    path TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    named_at BIGINT NOT NULL,
    stamp TEXT NOT NULL
) WITHOUT ROWID;
