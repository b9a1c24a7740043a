-- One row per distinct way in which events are coded, unit included. Concept sets, tokens and
-- units are worked out on these few rows and never on the events.
SELECT (row_number() OVER ())::INTEGER AS variant, *
FROM (
    SELECT
        domain, concept_id, source_concept_id, source_value, unit_concept_id, unit,
        count(*) AS events
    FROM recorded_event
    GROUP BY ALL
)
