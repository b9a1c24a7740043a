-- One row per common measurement, unit and value (to four figures), with the number of persons
-- whose lowest and whose highest reading it is.
WITH ends AS (
    SELECT rank, unit, lowest, highest
    FROM person_reading
    JOIN commonest USING (measured_id, measured_text)
    WHERE numbers > 0
),
counted AS (
    SELECT rank, unit, lowest AS exact, count(*) AS lowest_of, 0 AS highest_of FROM ends GROUP BY ALL
    UNION ALL
    SELECT rank, unit, highest, 0, count(*) FROM ends GROUP BY ALL
)
SELECT
    rank, unit, four_figures(exact) AS value,
    sum(lowest_of)::BIGINT AS lowest, sum(highest_of)::BIGINT AS highest
FROM counted
GROUP BY rank, unit, value
ORDER BY rank, unit, value
