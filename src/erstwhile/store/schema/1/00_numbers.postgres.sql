-- The default of an AUTOINCREMENT column. As in SQLite, it passes every number that was inserted explicitly, which a
-- plain sequence would later collide with. Writers take turns, so the two steps cannot interleave.
CREATE FUNCTION next_number(numbers regclass, highest BIGINT) RETURNS BIGINT LANGUAGE sql
RETURN setval(numbers, greatest(nextval(numbers), highest + 1));
