-- One row for each of the $most measurements that most persons have. `rank` starts at 1.
WITH counted AS (
    SELECT
        measured_id, measured_text,
        sum(rows)::BIGINT AS rows, count(DISTINCT person_id) AS persons
    FROM person_reading
    GROUP BY measured_id, measured_text
    ORDER BY persons DESC, rows DESC, measured_id, measured_text
    LIMIT $most
),
named AS (
    SELECT counted.*, min((vocabulary_id, concept_code, concept_name)) AS naming
    FROM counted
    LEFT JOIN concept ON concept_id = nullif(measured_id, 0)
    GROUP BY ALL
)
SELECT
    row_number() OVER (ORDER BY persons DESC, rows DESC, measured_id, measured_text) AS rank,
    measured_id,
    measured_text,
    naming[1] AS vocabulary,
    coalesce(naming[2], nullif(measured_text, '')) AS code,
    coalesce(naming[3], code, 'concept ' || measured_id) AS name,
    rows,
    persons
FROM named
ORDER BY rank
