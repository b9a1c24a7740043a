-- One row per person who died. A hospital's record of the death comes before the date in patients,
-- which may be from a registry. Organ donors can have two such records: the first counts.
WITH deaths AS (
    SELECT subject_id, 1 AS rank, coalesce(deathtime, dischtime) AS died
    FROM source.admissions
    WHERE deathtime IS NOT NULL OR hospital_expire_flag = 1
    UNION ALL
    SELECT subject_id, 2, dod::TIMESTAMP FROM patient
)
SELECT subject_id AS person_id, first(died ORDER BY rank, died) AS death_datetime
FROM deaths
WHERE died IS NOT NULL
GROUP BY subject_id
