-- One row per vocabulary and code that the data uses. A code without a description names itself.
SELECT
    source_concept_id AS concept_id,
    coalesce(min(name), concept_code) AS concept_name,
    upper(min(domain)[1]) || min(domain)[2:] AS domain_id,
    vocabulary AS vocabulary_id,
    concept_code
FROM code_meaning
GROUP BY source_concept_id, vocabulary, concept_code
