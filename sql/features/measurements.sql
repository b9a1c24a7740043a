-- One row per person and measurement with a reading from `window_start` on, inclusive.
-- `cell` is its place in a matrix of measurements by persons; one key groups faster than two.
-- `events` is history only, and its values are usable ones in the canonical unit, or null.
-- The sum is taken in whole multiples of 2^-56, so that it is the same in any order of rows.
-- Of readings at the same time, the highest is the last.
SELECT
    measurement * rows + row AS cell,
    count(*)::INTEGER AS "count",
    avg((value * 2.0::DOUBLE ** 56)::HUGEINT) / 2.0::DOUBLE ** 56 AS "mean",
    min(value) AS "min",
    max(value) AS "max",
    (max({time: time, value: value}) FILTER (WHERE value IS NOT NULL)).value AS "last"
FROM events
JOIN persons USING (person_id)
WHERE measurement IS NOT NULL AND time >= window_start
GROUP BY cell
