-- One row for each of the $most codes without a standard concept that most persons have.
WITH counted AS (
    SELECT
        table_name,
        nullif(source_concept_id, 0) AS source_id,
        if(source_concept_id <> 0, NULL, source_value) AS source_text,
        count(*) AS rows,
        count(DISTINCT person_id) AS persons
    FROM person_row
    WHERE concept_id = 0
    GROUP BY table_name, source_id, source_text
    ORDER BY persons DESC, rows DESC, table_name, source_id, source_text
    LIMIT $most
),
named AS (
    SELECT counted.*, min((vocabulary_id, concept_code, concept_name)) AS naming
    FROM counted
    LEFT JOIN concept ON concept_id = source_id
    GROUP BY ALL
)
SELECT
    table_name AS "table",
    naming[1] AS vocabulary,
    coalesce(naming[2], source_text, 'concept ' || source_id) AS code,
    naming[3] AS name,
    rows,
    persons
FROM named
ORDER BY persons DESC, rows DESC, table_name, source_id, source_text
