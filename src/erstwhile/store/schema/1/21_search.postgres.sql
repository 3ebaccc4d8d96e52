-- The lexemes are hashes, so this index holds no text. One more names the voice, which lets the index skip to a small
-- scope. A pending list would be read once for each term of a question, so there is none.
CREATE TABLE postings (
    id BIGINT PRIMARY KEY,
    record BIGINT NOT NULL,
    at BIGINT NOT NULL,
    voice int4 NOT NULL,
    digest int4 NOT NULL,
    length int4 NOT NULL,
    terms tsvector NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX postings_by_term ON postings USING gin (terms) WITH (fastupdate = off);
CREATE INDEX postings_by_time ON postings (at);
CREATE INDEX postings_by_voice ON postings (voice, at);
CREATE INDEX postings_by_record ON postings (record);

-- A copy of one posting in 32, in which common terms are counted.
CREATE TABLE posting_sample (LIKE postings, PRIMARY KEY (id)) WITH (toast_tuple_target = 8160);
CREATE INDEX posting_sample_by_term ON posting_sample USING gin (terms) WITH (fastupdate = off);
CREATE INDEX posting_sample_by_time ON posting_sample (at);

-- How many passages each voice has, since counting rows reads them all.
CREATE TABLE tallies (voice int4 PRIMARY KEY, passages BIGINT NOT NULL) WITH (fillfactor = 50);

-- The sign bits of each encoded passage. Apart from `postings`, so that encoding does not rewrite the term index.
CREATE TABLE sketches (
    id BIGINT PRIMARY KEY,
    record BIGINT NOT NULL,
    at BIGINT NOT NULL,
    voice int4 NOT NULL,
    digest int4 NOT NULL,
    signs bit(384) NOT NULL
);
CREATE INDEX sketches_by_signs ON sketches USING hnsw (signs bit_hamming_ops);
CREATE INDEX sketches_by_time ON sketches (at);
CREATE INDEX sketches_by_voice ON sketches (voice, at);
CREATE INDEX sketches_by_record ON sketches (record);

-- A recall reads hundreds of cards, whose blobs do not compress: keep each in its row.
ALTER TABLE passages SET (toast_tuple_target = 8160);
