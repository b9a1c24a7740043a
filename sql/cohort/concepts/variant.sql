-- One row per distinct way in which events are coded, unit included. Concept sets, tokens and
-- units are worked out on these few rows and never on the events, which find theirs by `digest`.
WITH counted AS (
    SELECT
        domain, concept_id, source_concept_id, source_value, unit_concept_id, unit,
        hash(domain, concept_id, source_concept_id, source_value, unit_concept_id, unit) AS digest,
        count(*) AS events
    FROM recorded_event
    GROUP BY domain, concept_id, source_concept_id, source_value, unit_concept_id, unit
)
SELECT
    CASE
        WHEN count(*) OVER (PARTITION BY digest) > 1 THEN error('two codes have the same digest')
        ELSE row_number() OVER ()
    END::INTEGER AS variant,
    *
FROM counted
