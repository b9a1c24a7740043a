-- One row per visit that events name, from its first event to its last. The builder's own visit
-- export has no visit id, so it cannot be linked to them.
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
WHERE visit_occurrence_id IS NOT NULL
GROUP BY visit_occurrence_id, person_id
