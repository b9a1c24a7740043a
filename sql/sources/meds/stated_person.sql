-- One row per subject, whether or not a birth is given. Of several statements the earliest stands
-- (static ones first), and a non-answer only where there is no other.
WITH statements AS (
    SELECT person_id, time, fact, stated
    FROM coded_event
    WHERE fact IN ('birth', 'sex', 'race', 'ethnicity')
    UNION ALL
    SELECT subject_id, time, 'race', race FROM source.data WHERE race IS NOT NULL
),
chosen AS (
    FROM statements
    QUALIFY 1 = row_number() OVER (
        PARTITION BY person_id, fact
        ORDER BY
            fact <> 'birth' AND regexp_matches(stated, '^unk|unable|declined', 'i'),
            fact = 'birth' AND time IS NULL,
            time NULLS FIRST,
            stated
    )
)
SELECT
    person_id,
    person_id::VARCHAR AS source_id,
    min(time) FILTER (fact = 'birth') AS birth,
    min(stated) FILTER (fact = 'sex') AS sex,
    min(stated) FILTER (fact = 'race') AS race,
    min(stated) FILTER (fact = 'ethnicity') AS ethnicity
FROM (SELECT DISTINCT subject_id AS person_id FROM source.data)
LEFT JOIN chosen USING (person_id)
GROUP BY person_id
