-- One row per variant, with the token that its events bear and a name for that token.
-- d_ diagnosis (ICD category), s_ symptom, c_ condition, l_ abnormal lab, p_ prescription.
-- Codes that are not ICD go by their standard concept, else by the source's code.
WITH kinds AS (
    SELECT
        *,
        CASE
            WHEN icd_version = 9 AND regexp_matches(icd_code, '^7[89]') THEN 's_'
            WHEN icd_version = 10 AND icd_code ^@ 'R' THEN 's_'
            WHEN icd_code ^@ CASE icd_version WHEN 9 THEN 'V' ELSE 'Z' END THEN 'c_'
            WHEN icd_code IS NOT NULL OR domain = 'condition' THEN 'd_'
            WHEN domain = 'drug' THEN 'p_'
            WHEN domain = 'measurement' THEN 'l_'
        END AS kind,
        CASE
            WHEN kind = 'd_' AND icd_code IS NOT NULL
            THEN left(icd_code, CASE WHEN icd_version = 9 AND icd_code ^@ 'E' THEN 4 ELSE 3 END)
            ELSE coalesce(icd_code, concept_id::VARCHAR, if(domain = 'drug', lower(code), code))
        END AS stem
    FROM coding
),
category AS (
    SELECT
        icd_version_of(vocabulary_id) AS icd_version,
        concept_code AS stem,
        min(concept_name) AS category_name
    FROM concept
    WHERE length(concept_code) <= 4 AND icd_version_of(vocabulary_id) IS NOT NULL
    GROUP BY ALL
)
SELECT
    variant,
    kind || stem AS token,
    CASE
        WHEN icd_code IS NULL THEN coalesce(standard_name, name)
        WHEN icd_code = stem THEN nullif(name, code)
        ELSE coalesce(nullif(category_name, stem), nullif(name, code) || ' and related codes')
    END AS token_name
FROM kinds
LEFT JOIN category USING (icd_version, stem)
