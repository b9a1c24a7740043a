-- One row per code of the cohort, with its MEDS code. A code of no known vocabulary is LOCAL.
-- A parent is spelled as OMOP's vocabularies do, so ICD codes get the dot that sources leave out.
WITH placed AS (
    SELECT
        *,
        CASE
            WHEN contains(source_code, '.') THEN NULL
            WHEN vocabulary = 'ICD9Proc' THEN 2
            WHEN vocabulary = 'ICD9CM' AND source_code ^@ 'E' THEN 4
            WHEN vocabulary IN ('ICD9CM', 'ICD10CM', 'ICD10') THEN 3
        END AS dot
    FROM codes
)
SELECT
    code AS number,
    coalesce(vocabulary, 'LOCAL') || '//' || coalesce(source_code, 'UNK') AS code,
    name AS description,
    vocabulary || '/' || if(
        length(source_code) > dot, source_code[:dot] || '.' || source_code[dot + 1:], source_code
    ) AS parent,
    domain
FROM placed
