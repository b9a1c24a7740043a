-- One row per token that an outcome event would bear.
SELECT DISTINCT token
FROM token
SEMI JOIN outcome_variant USING (variant)
WHERE token IS NOT NULL
ORDER BY token
