-- One row per row of admissions.
SELECT
    hadm_id AS visit_occurrence_id,
    subject_id AS person_id,
    9201 AS visit_concept_id,  -- Inpatient visit
    admittime AS visit_start_datetime,
    dischtime AS visit_end_datetime,
    admission_type AS visit_source_value,
    admission_location AS admitted_from_source_value,
    discharge_location AS discharged_to_source_value
FROM source.admissions
