-- One row per event of the domain drug.
SELECT
    person_id,
    concept_id AS drug_concept_id,
    time AS drug_exposure_start_datetime,
    stop AS drug_exposure_end_datetime,
    type_concept_id AS drug_type_concept_id,
    visit_occurrence_id,
    source_value AS drug_source_value,
    source_concept_id AS drug_source_concept_id
FROM whole_event
WHERE domain = 'drug'
