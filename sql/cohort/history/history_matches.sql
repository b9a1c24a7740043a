-- One row for each of $concept_sets that matches anything in `history`. Its `codes` are those
-- of the whole cohort.
WITH wanted AS (
    SELECT
        concept_set, variant,
        count(DISTINCT (vocabulary, source_code)) OVER (PARTITION BY concept_set) AS codes
    FROM membership
    JOIN cohort_code USING (variant)
    WHERE list_contains($concept_sets::VARCHAR[], concept_set)
)
SELECT
    concept_set,
    max(codes) AS codes,
    count(*) AS events,
    count(DISTINCT row) AS persons
FROM history
JOIN wanted USING (variant)
GROUP BY concept_set
