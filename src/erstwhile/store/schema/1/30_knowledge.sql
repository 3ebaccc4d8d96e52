-- One row for each `facts.set`. Who said it and when is in its record; `value` is JSON.
CREATE TABLE facts (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    valid_from BIGINT NOT NULL,
    valid_to BIGINT
) WITHOUT ROWID;
CREATE INDEX facts_by_name ON facts (name, scope);

CREATE TABLE beliefs (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    scope TEXT NOT NULL,
    subject TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX beliefs_by_subject ON beliefs (subject, scope);

CREATE TABLE supports (
    belief BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    PRIMARY KEY (belief, record)
) WITHOUT ROWID;
CREATE INDEX supports_by_record ON supports (record);

-- The rest is consolidation's own bookkeeping. It holds no text, and is neither exported nor copied.

-- The last record number that each stage has been through.
CREATE TABLE bookmarks (stage TEXT PRIMARY KEY, reached BIGINT NOT NULL) WITHOUT ROWID;

-- Pairs of passages that wait to be judged. `promise` is how likely the later is to replace the earlier.
CREATE TABLE suspects (
    later BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    earlier BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    later_passage BIGINT NOT NULL,
    earlier_passage BIGINT NOT NULL,
    promise REAL NOT NULL,
    signals BLOB NOT NULL,
    PRIMARY KEY (later, earlier)
) WITHOUT ROWID;
CREATE INDEX suspects_by_earlier ON suspects (earlier);
CREATE INDEX suspects_by_promise ON suspects (promise);

-- What the NLI model made of two texts, under a hash of both, so that no pair is judged twice.
CREATE TABLE verdicts (
    digest BIGINT PRIMARY KEY,
    later BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    earlier BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    contradiction REAL NOT NULL,
    entailment REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX verdicts_by_later ON verdicts (later);
CREATE INDEX verdicts_by_earlier ON verdicts (earlier);
