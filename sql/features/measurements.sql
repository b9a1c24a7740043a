-- One row per person and measurement with a reading in the window, with only these $columns.
-- `events` is the history of so many $persons from the row $first on. Its values are the usable
-- ones in the canonical unit, or null.
-- `cell` is the place in a matrix of measurements by persons; one key groups faster than two.
-- The sum is taken in whole multiples of 2^-56, so that it is the same in any order of rows.
-- Of readings at the same time, the highest is the last.
WITH summary AS (
    SELECT
        measurement * $persons::BIGINT + (row - $first) AS cell,
        count(*)::INTEGER AS "count",
        avg((value * 2.0::DOUBLE ** 56)::HUGEINT) / 2.0::DOUBLE ** 56 AS "mean",
        min(value) AS "min",
        max(value) AS "max",
        (max({time: time, value: value}) FILTER (WHERE value IS NOT NULL)).value AS "last"
    FROM events
    WHERE measurement IS NOT NULL AND in_window
    GROUP BY cell
)
SELECT COLUMNS($columns) FROM summary
