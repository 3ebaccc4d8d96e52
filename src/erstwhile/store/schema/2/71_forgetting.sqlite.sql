-- Not 0 while the file may hold copies that deleting in place would miss, as one of format 1 does.
-- See store/sqlite/store.py.
INSERT INTO counters SELECT 'rewrite_due', user_version FROM pragma_user_version;

-- See store/sqlite/shelves.py.
INSERT INTO counters SELECT 'unshelved_voices', coalesce(max(n), 0) FROM voices;
