-- `at` never goes back within a session. `clock` is what the system's clock said, by which intervals are measured.
ALTER TABLE hook_events ADD COLUMN clock BIGINT;
CREATE INDEX hook_events_by_subject ON hook_events (conversation, kind, digest);
CREATE INDEX hook_events_by_time ON hook_events (at);
