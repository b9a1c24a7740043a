-- The rows of recorded_event, each once, with the vocabulary, code and name of its concept: the
-- standard one if `concept` has it, else the source's. With neither, `code` is the source value.
WITH named AS (
    SELECT concept_id, min((vocabulary_id, concept_code, concept_name)) AS naming
    FROM concept
    WHERE concept_id <> 0
    GROUP BY concept_id
)
SELECT
    recorded_event.*,
    coalesce(standard.naming, source.naming)[1] AS vocabulary,
    coalesce(coalesce(standard.naming, source.naming)[2], source_value) AS code,
    coalesce(standard.naming, source.naming)[3] AS name
FROM recorded_event
LEFT JOIN named AS standard USING (concept_id)
LEFT JOIN named AS source ON source.concept_id = source_concept_id
