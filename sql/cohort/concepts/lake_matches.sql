-- One row for each of $concept_sets that matches anything in the lake, at any time.
WITH wanted AS (
    SELECT concept_set, variant, dense_rank() OVER (ORDER BY vocabulary, code) AS code
    FROM membership
    JOIN coding USING (variant)
    WHERE list_contains($concept_sets::VARCHAR[], concept_set)
)
SELECT
    concept_set,
    count(DISTINCT code) AS codes,
    count(*) AS events,
    count(DISTINCT person_id) AS persons
FROM coded_event
JOIN wanted USING (variant)
WHERE list_contains($domains::VARCHAR[], domain)
GROUP BY concept_set
