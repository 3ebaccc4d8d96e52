-- From `lapses` on, a noticed promise needs no look.
ALTER TABLE intention_queue ADD COLUMN lapses BIGINT;

-- The last slot that a tick with a future `now` handed out, and the last of those that was then completed.
-- Only calls with a future `now` take account of them.
ALTER TABLE intention_queue ADD COLUMN simulated_fire BIGINT;
ALTER TABLE intention_queue ADD COLUMN simulated_done BIGINT;
