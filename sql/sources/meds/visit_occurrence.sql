-- One row per visit id, from its admission to its discharge or the admission's end, else from its
-- first event to its last. An admission without a visit id is a visit too, until the subject's
-- next discharge.
WITH named AS (
    SELECT
        visit_occurrence_id,
        person_id,
        min(time) FILTER (fact = 'admission') AS admitted,
        coalesce(admitted, min(time)) AS started,
        coalesce(
            max(time) FILTER (fact = 'discharge'), max(stop) FILTER (fact = 'admission'), max(time)
        ) AS ended
    FROM coded_event
    WHERE visit_occurrence_id IS NOT NULL
    GROUP BY visit_occurrence_id, person_id
),
unnamed AS (
    SELECT DISTINCT person_id, fact, time
    FROM coded_event
    WHERE fact IN ('admission', 'discharge') AND visit_occurrence_id IS NULL AND time IS NOT NULL
)
SELECT
    visit_occurrence_id,
    person_id,
    if(admitted IS NULL, 0, 9201) AS visit_concept_id,  -- Inpatient visit
    started AS visit_start_datetime,
    ended AS visit_end_datetime
FROM named
UNION ALL
SELECT
    local_id('MEDS admission', admission.person_id || ' ' || admission.time),
    admission.person_id, 9201, admission.time, discharge.time
FROM (FROM unnamed WHERE fact = 'admission') AS admission
ASOF LEFT JOIN (FROM unnamed WHERE fact = 'discharge') AS discharge
    ON admission.person_id = discharge.person_id AND admission.time < discharge.time
