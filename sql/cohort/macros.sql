-- The rules that several queries share.

-- The moment by which something is surely known. A time of exactly midnight is a date alone, and
-- stands for the whole day. History is what has known_at(time) < index_time.
CREATE MACRO known_at(moment) AS
    CASE
        WHEN epoch_us(moment) % 86400000000 = 0
        THEN make_timestamp(epoch_us(moment) + 86399999999)
        ELSE moment
    END;

-- The end of a period, or null for a date that sources write for one that is still open.
CREATE MACRO real_end(moment) AS
    CASE WHEN moment::DATE <> DATE '2099-12-31' AND year(moment) < 2999 THEN moment END;

-- A value in the canonical unit, or null if it is out of range. Below `from_age`, or at an
-- unknown age, the lower bound is 0.
CREATE MACRO plausible(value, low, high, from_age, born, moment) AS
    CASE
        WHEN value BETWEEN low AND high THEN value
        WHEN from_age > 0 AND value > 0 AND value <= high
            AND coalesce(moment < born + to_years(from_age), true)
        THEN value
    END;

-- Text as its words and numbers between spaces, so that a name matches only as a whole.
CREATE MACRO words(text) AS
    ' ' || array_to_string(regexp_extract_all(lower(text), '\p{L}+|\p{N}+'), ' ') || ' ';

CREATE MACRO undotted(code) AS upper(replace(trim(code), '.', ''));
