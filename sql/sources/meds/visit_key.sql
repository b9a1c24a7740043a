-- One row per visit that events name, in any of three columns. A whole number stays as it is,
-- unless two subjects share it, as they do where each subject's visits count from 1.
SELECT
    subject_id,
    visit,
    if(
        regexp_matches(visit, '^(0|-?[1-9]\d{0,18})$')
            AND try_cast(visit AS BIGINT) IS NOT NULL
            AND count(*) OVER (PARTITION BY visit) = 1,
        try_cast(visit AS BIGINT),
        local_id('MEDS visit', subject_id || ' ' || visit)
    ) AS visit_occurrence_id
FROM (
    SELECT DISTINCT subject_id, coalesce(visit_id, hadm_id, visit_occurrence_id) AS visit
    FROM source.data
)
WHERE visit IS NOT NULL
