-- One row per event of the domain condition.
SELECT
    person_id,
    concept_id AS condition_concept_id,
    time AS condition_start_datetime,
    stop AS condition_end_datetime,
    type_concept_id AS condition_type_concept_id,
    visit_occurrence_id,
    source_value AS condition_source_value,
    source_concept_id AS condition_source_concept_id
FROM whole_event
WHERE domain = 'condition'
