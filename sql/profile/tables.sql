-- One row per table that has persons, with the days on which its first and last rows start.
SELECT
    table_name AS "table",
    sum(rows)::BIGINT AS rows,
    count(DISTINCT person_id) AS persons,
    min(first_day) AS first,
    max(last_day) AS last
FROM person_year
GROUP BY table_name
