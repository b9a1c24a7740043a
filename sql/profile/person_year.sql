-- One row per table, person and calendar year in which rows start; the year is null for the undated.
SELECT
    table_name, person_id, year(day) AS year,
    count(*) AS rows, min(day) AS first_day, max(day) AS last_day
FROM person_row
GROUP BY table_name, person_id, year
