-- One row per common measurement and unit. A quartile is the lowest value that so many of the
-- numbers do not exceed, to four figures.
WITH totals AS (
    SELECT rank, unit, sum(person_reading.rows)::BIGINT AS rows, count(*) AS persons
    FROM person_reading
    JOIN commonest USING (measured_id, measured_text)
    GROUP BY rank, unit
),
histogram AS (
    SELECT rank, unit, value, count(*) AS readings
    FROM reading
    JOIN commonest USING (measured_id, measured_text)
    WHERE value IS NOT NULL
    GROUP BY rank, unit, value
),
shares AS (
    SELECT
        rank, unit, value,
        sum(readings) OVER (own ORDER BY value) / sum(readings) OVER own AS share
    FROM histogram
    WINDOW own AS (PARTITION BY rank, unit)
),
quartiles AS (
    SELECT
        rank, unit,
        four_figures(min(value) FILTER (share >= 0.25)) AS lower_quartile,
        four_figures(min(value) FILTER (share >= 0.5)) AS median,
        four_figures(min(value) FILTER (share >= 0.75)) AS upper_quartile
    FROM shares
    GROUP BY rank, unit
)
SELECT totals.*, lower_quartile, median, upper_quartile
FROM totals
LEFT JOIN quartiles
    ON quartiles.rank = totals.rank AND quartiles.unit IS NOT DISTINCT FROM totals.unit
ORDER BY totals.rank, rows DESC, totals.unit
