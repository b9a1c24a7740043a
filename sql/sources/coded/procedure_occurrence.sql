-- One row per event of the domain procedure.
SELECT
    person_id,
    concept_id AS procedure_concept_id,
    time AS procedure_datetime,
    stop AS procedure_end_datetime,
    type_concept_id AS procedure_type_concept_id,
    visit_occurrence_id,
    source_value AS procedure_source_value,
    source_concept_id AS procedure_source_concept_id
FROM whole_event
WHERE domain = 'procedure'
