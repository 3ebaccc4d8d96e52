-- Requests divide a conversation into exchanges. Calls are searched for the files and errors that they name.
CREATE INDEX records_requests ON records (session, at) WHERE source = 'operator';
CREATE INDEX records_calls ON records (scope, at) WHERE source = 'tool';

-- The words of an operator's record that the reader takes for a rule, and the later record that took it back.
CREATE TABLE rules (
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    ended_by BIGINT REFERENCES records (n) ON DELETE CASCADE,
    scope TEXT NOT NULL,
    PRIMARY KEY (record, start)
) WITHOUT ROWID;
CREATE INDEX rules_by_scope ON rules (scope, stop);
CREATE INDEX rules_by_ending ON rules (ended_by);

-- Transcripts are read again, for the plans, commits and fields of calls that format 1 did not keep.
UPDATE imported_files SET stamp = '' WHERE path IS NOT NULL;
UPDATE hook_files SET stamp = '' WHERE scope = '';
