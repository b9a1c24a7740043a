-- One row per concept that the exports name: of events, of results and of persons' groups.
WITH used AS (
    SELECT DISTINCT
        domain, concept_id, standard_concept_name, standard_in, standard_code,
        source_concept_id, source_concept_name, source_in, source_code,
        value_as_concept_id, value_as_concept_name
    FROM identified_event
),
named (concept_id, name, domain, vocabulary, code) AS (
    SELECT concept_id, standard_concept_name, domain, standard_in, standard_code FROM used
    UNION SELECT source_concept_id, source_concept_name, domain, source_in, source_code FROM used
    UNION SELECT value_as_concept_id, value_as_concept_name, 'meas Value', NULL, NULL FROM used
    UNION SELECT gender_concept_id, gender, 'gender', NULL, NULL FROM named_person
    UNION SELECT race_concept_id, race, 'race', NULL, NULL FROM named_person
    UNION SELECT ethnicity_concept_id, ethnicity, 'ethnicity', NULL, NULL FROM named_person
)
SELECT
    concept_id,
    coalesce(name, code) AS concept_name,
    upper(domain[1]) || domain[2:] AS domain_id,
    vocabulary AS vocabulary_id,
    code AS concept_code
FROM named
WHERE concept_id <> 0 AND concept_name IS NOT NULL
-- Exports may hold different columns: the fullest account of a concept stands.
QUALIFY 1 = row_number() OVER (
    PARTITION BY concept_id
    ORDER BY vocabulary = 'All of Us' NULLS LAST, code = name, vocabulary, code, name, domain
)
