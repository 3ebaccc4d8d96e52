-- Where the next import of a growing transcript starts. `point` is JSON: positions, counts and hashes, and no text.
-- Like `imported_files`, these two tables are about one machine, and can be emptied.
CREATE TABLE resume_points (
    file BIGINT PRIMARY KEY REFERENCES imported_files (file) ON DELETE CASCADE,
    modified BIGINT NOT NULL,
    point TEXT NOT NULL
) WITHOUT ROWID;

-- What a reader counted before that point, such as ids and wordings, by hash. It is looked up, and never loaded whole.
-- At the reader's `step`th count in the file, `name` had come up `times` times.
CREATE TABLE resume_counts (
    file BIGINT NOT NULL REFERENCES resume_points (file) ON DELETE CASCADE,
    name BIGINT NOT NULL,
    step BIGINT NOT NULL,
    times BIGINT NOT NULL,
    PRIMARY KEY (file, name, step)
) WITHOUT ROWID;
