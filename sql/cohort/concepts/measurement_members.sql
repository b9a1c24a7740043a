-- One row per reading's variant and each of $sets that it is in, the best claim to it first.
SELECT concept_set, variant, code
FROM membership
JOIN coding USING (variant)
WHERE coding.domain = 'measurement' AND list_contains($sets::VARCHAR[], concept_set)
ORDER BY NOT list_contains($own::VARCHAR[], concept_set), NOT by_source, concept_set, code
