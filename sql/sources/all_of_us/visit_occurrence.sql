-- One row per exported visit, and per other visit that events name, from its first event to its
-- last. An exported visit without an id is left out: it would repeat one that events name.
WITH exported AS (
    SELECT DISTINCT
        visit_occurrence_id, person_id, visit_concept_id, visit_start_datetime, visit_end_datetime,
        visit_source_value
    FROM source.visit_occurrence
    WHERE visit_occurrence_id IS NOT NULL
)
FROM exported
UNION ALL
SELECT
    visit_occurrence_id,
    person_id,
    CASE min(visit_occurrence_concept_name)
        WHEN 'Inpatient Visit' THEN 9201
        WHEN 'Outpatient Visit' THEN 9202
        WHEN 'Emergency Room Visit' THEN 9203
        WHEN 'Emergency Room and Inpatient Visit' THEN 262
        ELSE 0
    END AS visit_concept_id,
    min(time) AS visit_start_datetime,
    max(time) AS visit_end_datetime,
    min(visit_occurrence_concept_name) AS visit_source_value
FROM named_event
ANTI JOIN exported USING (visit_occurrence_id, person_id)
WHERE visit_occurrence_id IS NOT NULL
GROUP BY visit_occurrence_id, person_id
