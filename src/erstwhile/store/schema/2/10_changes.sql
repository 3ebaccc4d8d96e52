-- store/journal.py keeps this by triggers. `at` is set on the last entry of each transaction.
CREATE TABLE journal (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    at BIGINT,
    UNIQUE (name, key)
);

-- See store/clock.py.
INSERT INTO counters SELECT 'clock', coalesce(max(recorded_at), 0) FROM records;
INSERT INTO counters SELECT 'clock_before_leap', value FROM counters WHERE name = 'clock';
INSERT INTO counters VALUES ('clock_resets', 0);

-- store/tombstones.py says what the columns hold.
CREATE TABLE unscoped_tombstones AS SELECT key, at FROM forgotten;
DROP TABLE forgotten;
CREATE TABLE forgotten (
    key BIGINT NOT NULL,
    scope TEXT NOT NULL,
    author BIGINT NOT NULL,
    at BIGINT NOT NULL,
    lifted BIGINT NOT NULL,
    PRIMARY KEY (key, scope, author)
) WITHOUT ROWID;
CREATE INDEX forgotten_by_scope ON forgotten (scope);
INSERT INTO forgotten SELECT key, '', 0, at, 0 FROM unscoped_tombstones;
DROP TABLE unscoped_tombstones;

-- The last change to a record's `meta` or lifetime. The record holds the same values, and this says when they were set.
CREATE TABLE amendments (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    expires_at BIGINT,
    meta TEXT
) WITHOUT ROWID;

-- Records up to this number were scoped and masked by the rules of format 1.
INSERT INTO settings SELECT 'format_1_records', value || '' FROM counters WHERE name = 'records' AND value > 0;

-- The analyser that made the passages of every format 1 store. See store/derived.py.
INSERT INTO settings SELECT 'analyser', '8ddc44f4' FROM counters WHERE name = 'records' AND value > 0;
