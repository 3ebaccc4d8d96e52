-- The scope that each imported file got for want of a stated one, so that it keeps it when it moves.
-- `file` is a hash of the path and `opening` one of how the text starts. This is about one machine, and can be dropped.
CREATE TABLE file_scopes (
    file BIGINT PRIMARY KEY,
    opening BIGINT NOT NULL,
    path TEXT NOT NULL,
    scope TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX file_scopes_by_opening ON file_scopes (opening);
