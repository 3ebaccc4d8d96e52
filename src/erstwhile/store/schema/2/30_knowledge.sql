-- A record that ended with nothing in the store to replace it, as when its successor was forgotten.
-- From said time `at` on it is superseded, and `effective` is when it stopped holding.
CREATE TABLE endings (
    record BIGINT PRIMARY KEY REFERENCES records (n) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    effective BIGINT NOT NULL
) WITHOUT ROWID;
