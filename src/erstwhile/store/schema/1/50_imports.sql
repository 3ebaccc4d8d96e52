-- Files that were imported, by a hash of their path and the scope asked for. `stamp` is empty if one must be read again.
-- `path` is kept only for transcripts that an agent appends to. All of this is about one machine, and can be dropped.
CREATE TABLE imported_files (
    file BIGINT PRIMARY KEY,
    stamp TEXT NOT NULL,
    found BIGINT NOT NULL,
    path TEXT,
    scope TEXT NOT NULL,
    modified BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX imported_files_live ON imported_files (modified) WHERE path IS NOT NULL;

-- The sections that each document had when it was last imported. Copies of a section share one record.
CREATE TABLE document_sections (
    path TEXT NOT NULL,
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    PRIMARY KEY (path, record)
) WITHOUT ROWID;
CREATE INDEX document_sections_by_record ON document_sections (record);
