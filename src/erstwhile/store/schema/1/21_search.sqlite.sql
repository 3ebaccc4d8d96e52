-- Posting lists only. The terms are hashes, so this index holds no text.
CREATE VIRTUAL TABLE postings USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii);

-- What each process keeps in memory of a passage. `n` only rises, so a process reads just the rows new to it.
CREATE TABLE sketches (n INTEGER PRIMARY KEY AUTOINCREMENT, passage BIGINT NOT NULL UNIQUE, sketch BLOB NOT NULL);
