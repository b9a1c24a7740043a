-- One row per variant in the cohort's histories, with its code's number.
-- Variants that differ only in their unit, or in how the source value is spelled, share a code.
WITH sets AS (
    SELECT variant, list(concept_set ORDER BY concept_set) AS sets FROM membership GROUP BY variant
)
SELECT
    variant,
    (
        dense_rank() OVER (
            ORDER BY domain, vocabulary, coding.code, concept_id, name, token, sets
        ) - 1
    )::INTEGER AS code,
    domain, vocabulary, coding.code AS source_code, name, concept_id, token,
    first(token_name) OVER (PARTITION BY token ORDER BY token_name IS NULL, icd_code, token_name)
        AS token_name,
    coalesce(sets, []) AS sets,
    coalesce(list_has_any(sets, $underlying::VARCHAR[]), false) AS underlying
FROM coding
JOIN token USING (variant)
LEFT JOIN sets USING (variant)
SEMI JOIN (FROM inventory WHERE in_cohort) USING (variant)
