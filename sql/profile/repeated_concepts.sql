-- One row, if concepts share an id. The first with each id is not counted.
SELECT
    'repeated_id' AS oddity, 'concept' AS "table",
    count(*) - count(DISTINCT concept_id) AS rows, NULL::BIGINT AS persons
FROM concept
HAVING count(*) > count(DISTINCT concept_id)
