-- One row, if any visit starts before the same person's visit with the next lower id.
WITH visits AS (
    SELECT
        person_id,
        started < lag(started) OVER (PARTITION BY person_id ORDER BY row_id, started) AS early
    FROM person_row
    WHERE table_name = 'visit_occurrence' AND row_id IS NOT NULL AND started IS NOT NULL
)
SELECT
    'ids_out_of_order' AS oddity, 'visit_occurrence' AS "table",
    count(*) AS rows, count(DISTINCT person_id) AS persons
FROM visits
WHERE early
HAVING count(*) > 0
