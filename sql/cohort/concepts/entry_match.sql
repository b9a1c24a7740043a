-- The variants that each entry of `set_entry` matches: an id, code or name that a concept set lists.
-- `by_source` marks a match on the source's own code, which outranks its mapping to a concept.
WITH listed_code AS (
    SELECT
        entry,
        lower(vocabulary) AS vocabulary,
        CASE WHEN vocabulary ILIKE 'ICD%' THEN undotted(code) ELSE code END AS code
    FROM set_entry
    WHERE kind = 'code'
),
listed_id AS (
    SELECT entry, concept_id FROM set_entry WHERE kind = 'id'
    UNION
    SELECT entry, concept.concept_id
    FROM concept
    JOIN listed_code ON code = concept_code AND vocabulary = lower(vocabulary_id)
    WHERE concept.concept_id <> 0
),
covered_id AS (
    FROM listed_id
    UNION
    SELECT entry, descendant_concept_id
    FROM concept_ancestor
    JOIN listed_id ON concept_id = ancestor_concept_id
),
icd_prefix AS (
    SELECT variant, icd_version, left(icd_code, unnest(range(1, length(icd_code) + 1))) AS prefix
    FROM coding
    WHERE icd_code IS NOT NULL
),
drug_text AS MATERIALIZED (
    SELECT variant, concat(words(name), '|', words(standard_name), '|', words(source_value)) AS text
    FROM coding
    WHERE domain = 'drug'
),
drug_name AS MATERIALIZED (
    SELECT DISTINCT entry, words(code) AS name FROM set_entry WHERE kind = 'names'
)
SELECT entry, variant, false AS by_source FROM coding JOIN covered_id USING (concept_id)
UNION ALL
SELECT entry, variant, true
FROM coding
JOIN covered_id ON covered_id.concept_id = source_concept_id
UNION ALL
SELECT entry, variant, true
FROM coding
JOIN listed_code
    ON listed_code.vocabulary = lower(coding.vocabulary)
    AND listed_code.code
        = CASE WHEN coding.vocabulary ILIKE 'ICD%' THEN undotted(coding.code) ELSE coding.code END
UNION ALL
-- Only these two vocabularies have codes that a local code is unlikely to equal by chance.
SELECT entry, variant, true
FROM coding
JOIN listed_code ON listed_code.code = source_value
WHERE NOT has_source_concept AND listed_code.vocabulary IN ('loinc', 'snomed')
UNION ALL
SELECT entry, variant, true
FROM coding
JOIN set_entry ON kind = 'source_values' AND lower(set_entry.code) = lower(source_value)
UNION ALL
SELECT entry, variant, true
FROM icd_prefix
JOIN set_entry ON kind = 'icd' || icd_version AND undotted(code) = prefix
UNION ALL
SELECT entry, variant, true FROM drug_text JOIN drug_name ON contains(text, name)
