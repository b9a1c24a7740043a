-- One row per row of diagnoses_icd. Diagnoses are coded for billing once a stay is over, so they
-- are timed at discharge; one whose admission is absent has no time.
SELECT
    subject_id AS person_id,
    0 AS condition_concept_id,
    dischtime AS condition_start_datetime,
    hadm_id AS visit_occurrence_id,
    code AS condition_source_value,
    local_id(vocabulary, code) AS condition_source_concept_id,
    seq_num
FROM icd_event
LEFT JOIN stay USING (subject_id, hadm_id)
WHERE domain = 'Condition'
