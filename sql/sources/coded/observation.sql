-- One row per event of any other domain, so that every event is in exactly one table.
SELECT
    person_id,
    concept_id AS observation_concept_id,
    time AS observation_datetime,
    type_concept_id AS observation_type_concept_id,
    value AS value_as_number,
    text_value AS value_as_string,
    value_as_concept_id,
    unit_concept_id,
    visit_occurrence_id,
    source_value AS observation_source_value,
    source_concept_id AS observation_source_concept_id,
    unit AS unit_source_value
FROM whole_event
WHERE domain NOT IN ('condition', 'drug', 'procedure', 'measurement')
