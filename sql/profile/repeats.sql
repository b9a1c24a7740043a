-- One row per table and kind of repeat. `rows` leaves out the first of each set of repeats.
WITH copies AS (
    SELECT table_name, person_id, count(*) - 1 AS rows
    FROM person_row
    GROUP BY table_name, person_id, content
    HAVING count(*) > 1
),
shared_ids AS MATERIALIZED (
    SELECT table_name, row_id
    FROM person_row
    WHERE row_id IS NOT NULL
    GROUP BY table_name, row_id
    HAVING count(*) > 1
)
SELECT
    'duplicate' AS oddity, table_name AS "table",
    sum(rows)::BIGINT AS rows, count(DISTINCT person_id) AS persons
FROM copies
GROUP BY table_name
UNION ALL
SELECT
    if(table_name IN ('person', 'death'), 'repeated_person', 'repeated_id'), table_name,
    count(*) - count(DISTINCT row_id), count(DISTINCT person_id)
FROM person_row
SEMI JOIN shared_ids USING (table_name, row_id)
GROUP BY table_name
UNION ALL
SELECT 'repeated_id', 'concept', count(*) - count(DISTINCT concept_id) AS repeated, NULL
FROM concept
HAVING repeated > 0
