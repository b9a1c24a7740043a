-- One row, if rows of $table share an id. The first with each id is not counted.
WITH ids AS NOT MATERIALIZED (
    SELECT row_id, person_id FROM person_row WHERE table_name = $table AND row_id IS NOT NULL
),
shared AS (SELECT row_id FROM ids GROUP BY row_id HAVING count(*) > 1)
SELECT
    if($table IN ('person', 'death'), 'repeated_person', 'repeated_id') AS oddity,
    $table AS "table",
    count(*) - count(DISTINCT row_id) AS rows,
    count(DISTINCT person_id) AS persons
FROM ids
SEMI JOIN shared USING (row_id)
HAVING count(*) > 0
