-- One row per vocabulary and code that events use, named by its description.
SELECT
    source_concept_id AS concept_id,
    coalesce(min(name), source_value) AS concept_name,
    upper(min(domain)[1]) || min(domain)[2:] AS domain_id,
    vocabulary AS vocabulary_id,
    source_value AS concept_code
FROM coded_event
WHERE source_value IS NOT NULL
GROUP BY source_concept_id, vocabulary, source_value
