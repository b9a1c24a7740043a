-- One row per row of the two ICD dictionaries.
SELECT 'Condition' AS domain, 'ICD9CM' AS vocabulary, trim(icd9_code) AS code, long_title AS name
FROM source.d_icd_diagnoses
UNION ALL
SELECT 'Procedure', 'ICD9Proc', trim(icd9_code), long_title
FROM source.d_icd_procedures
