-- The scopes that a repository has been given, on any machine. `identity` is a hash of its remote's address or, where
-- it has none, of its first commit. `name` is a hash of its folder's name. Rows are only added.
CREATE TABLE projects (
    identity BIGINT NOT NULL,
    name BIGINT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (identity, name, scope)
) WITHOUT ROWID;
CREATE INDEX projects_by_scope ON projects (scope);

-- Each place where a git folder has been seen on this machine. See store/projects.py.
CREATE TABLE checkouts (
    path TEXT NOT NULL,
    mark BIGINT NOT NULL,
    scope TEXT NOT NULL,
    created BIGINT NOT NULL,
    head TEXT NOT NULL,
    stamp TEXT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    PRIMARY KEY (path, mark)
) WITHOUT ROWID;
CREATE INDEX checkouts_by_mark ON checkouts (mark);
CREATE INDEX checkouts_by_scope ON checkouts (scope);
