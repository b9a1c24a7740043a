-- One row per patient. Race is recorded per admission: the earliest answer stands, and a
-- non-answer only where there is no other.
WITH races AS (
    SELECT
        subject_id,
        first(race ORDER BY
            regexp_matches(race, 'unknown|unable|declined', 'i'), admittime, race
        ) AS race
    FROM source.admissions
    WHERE race IS NOT NULL
    GROUP BY subject_id
)
SELECT
    subject_id AS person_id,
    subject_id::VARCHAR AS source_id,
    birth,
    gender AS sex,
    race,
    NULL::VARCHAR AS ethnicity
FROM patient
LEFT JOIN races USING (subject_id)
