-- One row per row of procedures_icd, on its own date, else at discharge.
SELECT
    subject_id AS person_id,
    0 AS procedure_concept_id,
    coalesce(chartdate::TIMESTAMP, dischtime) AS procedure_datetime,
    hadm_id AS visit_occurrence_id,
    code AS procedure_source_value,
    local_id(vocabulary, code) AS procedure_source_concept_id,
    seq_num
FROM icd_event
LEFT JOIN stay USING (subject_id, hadm_id)
WHERE domain = 'Procedure'
