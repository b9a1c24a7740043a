-- One row, if $table has rows that are copies but for their id. The first of each is not counted.
WITH copies AS (
    SELECT person_id, count(*) - 1 AS rows
    FROM person_row
    WHERE table_name = $table
    GROUP BY person_id, content
    HAVING count(*) > 1
)
SELECT
    'duplicate' AS oddity, $table AS "table",
    sum(rows)::BIGINT AS rows, count(DISTINCT person_id) AS persons
FROM copies
HAVING count(*) > 0
