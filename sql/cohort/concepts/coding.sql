-- One row per variant, with what the vocabulary says of it.
-- `vocabulary`, `code` and `name` are the source's where it has a concept, else the standard ones.
-- A condition without a source concept is ICD if its source value has that shape. Such a V code
-- is taken for ICD-9, and E800 to E899 without a dot, which both versions have, for neither.
WITH named AS (
    SELECT
        concept_id,
        min({vocabulary: vocabulary_id, code: concept_code, name: concept_name}) AS concept
    FROM concept
    WHERE concept_id <> 0 AND concept_id IN (
        SELECT unnest([concept_id, source_concept_id, unit_concept_id]) FROM variant
    )
    GROUP BY concept_id
),
looked_up AS (
    SELECT
        variant, domain, events, unit_concept_id, unit,
        nullif(variant.concept_id, 0) AS concept_id,
        nullif(source_concept_id, 0) AS source_concept_id,
        nullif(trim(source_value), '') AS source_value,
        standard.concept AS standard,
        source.concept AS source,
        unit_concept.concept.code AS unit_code,
        CASE WHEN domain = 'condition' AND source.concept IS NULL THEN upper(trim(source_value)) END
            AS bare
    FROM variant
    LEFT JOIN named AS standard ON standard.concept_id = variant.concept_id
    LEFT JOIN named AS source ON source.concept_id = source_concept_id
    LEFT JOIN named AS unit_concept ON unit_concept.concept_id = unit_concept_id
),
identified AS (
    SELECT
        *,
        CASE
            WHEN source IS NOT NULL THEN source
            WHEN regexp_full_match(bare, '(\d{3}|V\d\d)\.?\d{0,2}|E\d{3}\.\d?|E9\d{2,3}')
            THEN {vocabulary: 'ICD9CM', code: source_value, name: standard.name}
            WHEN regexp_full_match(bare, '[A-Z]\d[0-9A-Z]\.?[0-9A-Z]{0,4}')
                AND NOT regexp_full_match(bare, 'E8\d{2,3}')
            THEN {vocabulary: 'ICD10CM', code: source_value, name: standard.name}
            ELSE standard
        END AS shown
    FROM looked_up
)
SELECT
    variant, domain, events, concept_id, source_concept_id, source_value,
    unit_concept_id, unit, unit_code,
    shown.vocabulary AS vocabulary,
    coalesce(shown.code, source_value, source_concept_id::VARCHAR, concept_id::VARCHAR) AS code,
    coalesce(shown.name, standard.name) AS name,
    source IS NOT NULL AS has_source_concept,
    standard.vocabulary AS standard_vocabulary,
    standard.code AS standard_code,
    standard.name AS standard_name,
    coalesce(icd_version_of(shown.vocabulary), icd_version_of(standard.vocabulary)) AS icd_version,
    CASE
        WHEN icd_version_of(shown.vocabulary) IS NOT NULL THEN undotted(shown.code)
        WHEN icd_version_of(standard.vocabulary) IS NOT NULL THEN undotted(standard.code)
    END AS icd_code
FROM identified
