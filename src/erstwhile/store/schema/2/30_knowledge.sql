-- A record that ended with nothing in the store to replace it, as when its successor was forgotten.
-- From said time `at` on it is superseded, and `effective` is when it stopped holding.
CREATE TABLE endings (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    effective BIGINT NOT NULL
) WITHOUT ROWID;

-- The span of the earlier record's text that a link ended. Null stands for the whole record.
ALTER TABLE links ADD COLUMN ended_start BIGINT;
ALTER TABLE links ADD COLUMN ended_stop BIGINT;

-- Copies of the record's own columns, so that an index finds the writes next to any write.
-- A row that arrives without them is read correctly, but slowly, until `store.facts.complete` fills them in.
ALTER TABLE facts ADD COLUMN source TEXT;
ALTER TABLE facts ADD COLUMN at BIGINT;
UPDATE facts SET (source, at) = (SELECT r.source, r.at FROM records r WHERE r.n = facts.record);
DROP INDEX facts_by_name;
CREATE INDEX facts_in_order ON facts (name, scope, source, valid_from, at, record);
CREATE INDEX facts_announced ON facts (name, scope, valid_from) WHERE valid_from > at;
CREATE INDEX facts_incomplete ON facts (record) WHERE source IS NULL;

-- Derived from `links`. See store/runs.py.
CREATE TABLE runs (
    later BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    earlier BIGINT NOT NULL UNIQUE REFERENCES records (n) ON DELETE CASCADE,
    run BIGINT NOT NULL,
    place BIGINT NOT NULL,
    at BIGINT NOT NULL,
    effective BIGINT NOT NULL
) WITHOUT ROWID;
INSERT INTO runs SELECT later, earlier, later, 0, at, effective FROM links l
WHERE kind = 'supersedes' AND basis = 'stated' AND coalesce(review, '') <> 'undone'
    AND NOT EXISTS (SELECT 1 FROM links o WHERE o.later = l.later AND o.earlier <> l.earlier AND o.kind = l.kind)
    AND NOT EXISTS (SELECT 1 FROM links o WHERE o.earlier = l.earlier AND o.later <> l.later AND o.kind = l.kind);
WITH RECURSIVE walked (later, run, place, at) AS (
    SELECT later, run, place, at FROM runs r
    WHERE NOT EXISTS (SELECT 1 FROM runs o WHERE o.later = r.earlier AND o.at <= r.at)
    UNION ALL
    SELECT r.later, w.run, w.place + 1, r.at
    FROM walked w JOIN runs r ON r.earlier = w.later AND w.at <= r.at
)
UPDATE runs SET run = walked.run, place = walked.place FROM walked WHERE walked.later = runs.later;
CREATE INDEX runs_by_place ON runs (run, place);
CREATE INDEX runs_by_time ON runs (run, at, place);
CREATE INDEX runs_by_effect ON runs (run, effective, place);

-- The reader needs only the passages of a waiting pair.
DELETE FROM suspects;
ALTER TABLE suspects DROP COLUMN signals;

-- What a reader made of two texts, under a hash of its fingerprint and all that it was shown.
DROP TABLE verdicts;
CREATE TABLE verdicts (
    digest BIGINT PRIMARY KEY,
    later BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    earlier BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    reader TEXT NOT NULL,
    chance DOUBLE PRECISION NOT NULL,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    expires BIGINT
) WITHOUT ROWID;
CREATE INDEX verdicts_by_expiry ON verdicts (expires);
CREATE INDEX verdicts_by_later ON verdicts (later);
CREATE INDEX verdicts_by_earlier ON verdicts (earlier);
