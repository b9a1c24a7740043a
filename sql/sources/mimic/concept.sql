-- One row per item, and per ICD code that is used or is a category. One without a title names itself.
-- Lab labels repeat between fluids, so a lab's name says which.
WITH used AS (SELECT DISTINCT domain, vocabulary, code FROM icd_event),
codes AS (
    FROM used LEFT JOIN icd_title USING (domain, vocabulary, code)
    UNION ALL
    FROM icd_title WHERE domain = 'Condition' AND length(code) = 3
    UNION ALL
    SELECT 'Measurement', 'MIMIC item', itemid::VARCHAR, concat_ws(', ', label, lower(fluid))
    FROM source.d_labitems
    UNION ALL
    SELECT 'Measurement', 'MIMIC item', itemid::VARCHAR, label FROM source.d_items
    UNION ALL
    SELECT 'Measurement', 'MIMIC item', code, NULL FROM item
    UNION ALL
    SELECT DISTINCT 'Measurement', if(loinc IS NULL, 'MIMIC omr', 'LOINC'),
        coalesce(loinc, result_name), result_name
    FROM source.omr
    LEFT JOIN body_size USING (result_name)
    UNION ALL
    SELECT DISTINCT 'Drug', 'MIMIC drug', drug, NULL FROM source.prescriptions
)
SELECT
    local_id(vocabulary, code) AS concept_id,
    coalesce(min(nullif(name, '')), code) AS concept_name,
    min(domain) AS domain_id,
    vocabulary AS vocabulary_id,
    code AS concept_code
FROM codes
WHERE code IS NOT NULL
GROUP BY vocabulary, code
