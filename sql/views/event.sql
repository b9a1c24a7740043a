-- The rows of recorded_event, each once, with the vocabulary, code and name of its concept: the
-- standard one if `concept` has it, else the source's. With neither, `code` is the source value.
WITH named AS MATERIALIZED (
    SELECT concept_id, min((vocabulary_id, concept_code, concept_name)) AS naming
    FROM concept
    -- A vocabulary has millions of concepts, and a lake's events use thousands.
    WHERE concept_id <> 0 AND concept_id IN (
        SELECT concept_id FROM recorded_event UNION SELECT source_concept_id FROM recorded_event
    )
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
