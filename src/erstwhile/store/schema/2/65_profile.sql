-- The records that the readers go through, a scope at a time. See store/unread.py.
CREATE INDEX records_stated ON records (scope, n)
WHERE (source = 'operator' AND kind = 'message' OR source IN ('operator', 'verified', 'agent', 'inferred') AND kind = 'note');

-- What the personal reader found. See store/profile.py.
CREATE TABLE claims (
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    sentence_start BIGINT NOT NULL,
    sentence_stop BIGINT NOT NULL,
    scope TEXT NOT NULL,
    weight DOUBLE PRECISION NOT NULL,
    chance DOUBLE PRECISION NOT NULL,
    subject BIGINT NOT NULL,
    ended_by BIGINT REFERENCES records (n) ON DELETE CASCADE,
    PRIMARY KEY (record, start)
) WITHOUT ROWID;
CREATE INDEX claims_by_scope ON claims (scope);
CREATE INDEX claims_by_ending ON claims (ended_by);

-- What the user said of some words in the profile. Appended, never overwritten: the last choice stands.
CREATE TABLE profile_choices (
    record BIGINT NOT NULL REFERENCES records (n) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    at BIGINT NOT NULL,
    scope TEXT NOT NULL,
    choice TEXT NOT NULL,
    PRIMARY KEY (record, start, at)
) WITHOUT ROWID;
CREATE INDEX profile_choices_by_scope ON profile_choices (scope);
