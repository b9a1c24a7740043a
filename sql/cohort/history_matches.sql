-- One row for each of $concept_sets that matches anything in the cohort's histories.
WITH wanted AS (
    SELECT concept_set, variant, dense_rank() OVER (ORDER BY vocabulary, source_code) AS code
    FROM membership
    JOIN cohort_code USING (variant)
    WHERE list_contains($concept_sets::VARCHAR[], concept_set)
)
SELECT
    concept_set,
    count(DISTINCT code) AS codes,
    count(*) AS events,
    count(DISTINCT person_id) AS persons
FROM history
JOIN wanted USING (variant)
WHERE in_cohort
GROUP BY concept_set
