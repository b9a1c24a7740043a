-- One row per diagnosis and per procedure. All are ICD-9, and none has a date of its own.
SELECT
    subject_id, hadm_id, seq_num, NULL::DATE AS chartdate,
    'Condition' AS domain, 'ICD9CM' AS vocabulary, trim(icd9_code) AS code
FROM source.diagnoses_icd
UNION ALL
SELECT subject_id, hadm_id, seq_num, NULL, 'Procedure', 'ICD9Proc', trim(icd9_code)
FROM source.procedures_icd
