-- Rows here are only ever added, and their keys mean the same in every store, so two stores merge by union.
-- The two tables at the end are the exception: they belong to one store and are not exported.

-- `dated` is 1 where `at` was given or is a record's, 0 where it is only the moment of writing.
-- `rule` is an RFC 5545 recurrence on the clock of `zone`. `fact_value` is JSON.
CREATE TABLE intentions (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT NOT NULL,
    session TEXT,
    record BIGINT REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    dated BIGINT NOT NULL,
    due BIGINT,
    rule TEXT,
    zone TEXT,
    event TEXT,
    fact_key TEXT,
    fact_op TEXT,
    fact_value TEXT
);
CREATE INDEX intentions_by_record ON intentions (record) WHERE record IS NOT NULL;
CREATE INDEX intentions_by_event ON intentions (event) WHERE event IS NOT NULL;
CREATE INDEX intentions_by_fact ON intentions (fact_key) WHERE fact_key IS NOT NULL;

-- store/intentions.py says what `value` and `other` hold for each kind.
CREATE TABLE intention_changes (
    intention TEXT NOT NULL REFERENCES intentions (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    value BIGINT NOT NULL,
    other TEXT NOT NULL,
    PRIMARY KEY (intention, kind, at, value, other)
) WITHOUT ROWID;
CREATE INDEX intention_changes_by_time ON intention_changes (at);
CREATE INDEX intention_changes_by_other ON intention_changes (other) WHERE other <> '';

-- A slot is the instant that a fire was scheduled for, so the key is what stops it being doubled.
CREATE TABLE intention_fires (
    intention TEXT NOT NULL REFERENCES intentions (id) ON DELETE CASCADE,
    slot BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (intention, slot)
) WITHOUT ROWID;

CREATE TABLE priorities (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT NOT NULL,
    session TEXT,
    record BIGINT REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL
);
CREATE INDEX priorities_by_record ON priorities (record) WHERE record IS NOT NULL;

CREATE TABLE priority_closures (
    priority TEXT NOT NULL REFERENCES priorities (id) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    source TEXT NOT NULL,
    evidence TEXT NOT NULL,
    PRIMARY KEY (priority, at)
) WITHOUT ROWID;

-- One whole version of a session's working state. `fields` is a JSON object.
CREATE TABLE work_states (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    session TEXT NOT NULL,
    source TEXT NOT NULL,
    at BIGINT NOT NULL,
    fields TEXT NOT NULL
);
CREATE INDEX work_states_by_session ON work_states (scope, session, at);

-- `session` is the one that first named the item.
CREATE TABLE work_items (id TEXT PRIMARY KEY, scope TEXT NOT NULL, text TEXT NOT NULL, session TEXT, at BIGINT NOT NULL);

CREATE TABLE work_changes (
    item TEXT NOT NULL REFERENCES work_items (id) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    status TEXT NOT NULL,
    session TEXT,
    PRIMARY KEY (item, at)
) WITHOUT ROWID;

-- A handover gave `session` the intention, priority, working state or work item whose id is `item`.
CREATE TABLE inheritances (
    item TEXT NOT NULL,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (item, session)
) WITHOUT ROWID;

-- Derived: one row for each open intention. It cannot be due before `wake`, nor fire before `next_fire`; null means
-- not without another write. Its fact has been examined up to `checked`. `agenda.queue.rebuild` makes it again.
CREATE TABLE intention_queue (
    intention TEXT PRIMARY KEY REFERENCES intentions (id) ON DELETE CASCADE,
    scope TEXT NOT NULL,
    wake BIGINT,
    next_fire BIGINT,
    checked BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX intention_queue_by_wake ON intention_queue (wake, scope);
CREATE INDEX intention_queue_by_fire ON intention_queue (next_fire, scope);

-- Fires that a watcher has taken and not yet delivered. Another may take one over after `expires`.
CREATE TABLE intention_leases (
    intention TEXT NOT NULL REFERENCES intentions (id) ON DELETE CASCADE,
    slot BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    PRIMARY KEY (intention, slot)
) WITHOUT ROWID;
