-- One row per table and year: the persons with a row in it, and those whose first (`lowest`) or
-- last (`highest`) year in that table it is.
WITH spans AS (
    SELECT
        *,
        min(year) OVER own AS first_year,
        max(year) OVER own AS last_year
    FROM person_year
    WHERE year IS NOT NULL
    WINDOW own AS (PARTITION BY table_name, person_id)
)
SELECT
    table_name AS "table",
    year,
    count(*) AS persons,
    count(*) FILTER (year = first_year) AS lowest,
    count(*) FILTER (year = last_year) AS highest
FROM spans
GROUP BY table_name, year
ORDER BY table_name, year
