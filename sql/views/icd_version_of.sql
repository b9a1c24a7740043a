-- 9 or 10 for a vocabulary of ICD diagnoses, else null.
CREATE OR REPLACE MACRO icd_version_of(vocabulary) AS
    CASE
        WHEN upper(vocabulary) IN ('ICD9', 'ICD9CM') THEN 9
        WHEN upper(vocabulary) IN ('ICD10', 'ICD10CM', 'ICD10GM', 'ICD10CN', 'CIM10', 'KCD7')
        THEN 10
    END
