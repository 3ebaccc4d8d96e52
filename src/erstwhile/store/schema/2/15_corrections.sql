-- Records whose text `update` found to be wrong. They never held, whatever becomes of their corrections.
CREATE TABLE corrected (record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE) WITHOUT ROWID;

-- The records that `update` wrote. Among those said at the same instant, one stands at `place`, the number of the first
-- text. A row from another store arrives without it, and `store.corrections.complete` fills it in.
CREATE TABLE corrections (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    place BIGINT
) WITHOUT ROWID;
CREATE INDEX corrections_by_place ON corrections (place);
CREATE INDEX corrections_by_time ON corrections (at);

-- Every user of an application may have a record under the same `ref`.
DROP INDEX records_by_ref;
CREATE INDEX records_by_ref ON records (ref, scope) WHERE ref IS NOT NULL;
