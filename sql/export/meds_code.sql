-- One row per code of the cohort, with its MEDS code. A code of no known vocabulary is LOCAL.
SELECT
    code AS number,
    coalesce(vocabulary, 'LOCAL') || '//' || coalesce(source_code, 'UNK') AS code,
    name AS description,
    vocabulary || '/' || source_code AS parent,
    domain
FROM codes
