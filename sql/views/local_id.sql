-- The id of a code that has no OMOP concept: 2^40 plus the first 60 bits of an MD5 digest, so it
-- is the same in every lake and clear of OMOP's own ids. Null if either part is.
CREATE OR REPLACE MACRO local_id(vocabulary, code) AS
    1099511627777 + ('0x' || md5(vocabulary || chr(31) || code::VARCHAR)[:15])::BIGINT
