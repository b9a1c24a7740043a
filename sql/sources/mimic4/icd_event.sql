-- One row per diagnosis and per procedure, in the vocabulary of its ICD version.
SELECT
    subject_id, hadm_id, seq_num, NULL::DATE AS chartdate,
    'Condition' AS domain, 'ICD' || icd_version || 'CM' AS vocabulary, trim(icd_code) AS code
FROM source.diagnoses_icd
UNION ALL
SELECT
    subject_id, hadm_id, seq_num, chartdate,
    'Procedure', 'ICD' || icd_version || if(icd_version = 9, 'Proc', 'PCS'), trim(icd_code)
FROM source.procedures_icd
