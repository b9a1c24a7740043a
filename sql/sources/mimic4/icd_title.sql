-- One row per row of the two ICD dictionaries, in the vocabulary of its version.
SELECT
    'Condition' AS domain, 'ICD' || icd_version || 'CM' AS vocabulary, trim(icd_code) AS code,
    long_title AS name
FROM source.d_icd_diagnoses
UNION ALL
SELECT
    'Procedure', 'ICD' || icd_version || if(icd_version = 9, 'Proc', 'PCS'), trim(icd_code),
    long_title
FROM source.d_icd_procedures
