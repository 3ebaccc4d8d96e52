-- 1 for a reminder that the operator asked for in a message.
ALTER TABLE intentions ADD COLUMN requested BIGINT NOT NULL DEFAULT 0;

-- The words of the turn that kept or withdrew a promise. `at` is that of the change which closed it.
CREATE TABLE intention_evidence (
    intention TEXT NOT NULL REFERENCES intentions (id) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    PRIMARY KEY (intention, at)
) WITHOUT ROWID;
CREATE INDEX intention_evidence_by_record ON intention_evidence (record);

-- Live turns that came while a promise was open in their scope, until they have been read against it.
CREATE TABLE unread_turns (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    scope TEXT NOT NULL
) WITHOUT ROWID;

-- So that one scope's agenda is read without touching another's.
CREATE INDEX intentions_by_scope ON intentions (scope);
CREATE INDEX intention_queue_by_scope ON intention_queue (scope);
CREATE INDEX priorities_by_scope ON priorities (scope);
CREATE INDEX work_items_by_scope ON work_items (scope);
