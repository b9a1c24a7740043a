-- Every row of recorded_event once, with its variant.
SELECT recorded_event.*, variant.variant
FROM recorded_event
JOIN variant
    ON variant.domain = recorded_event.domain
    AND variant.concept_id IS NOT DISTINCT FROM recorded_event.concept_id
    AND variant.source_concept_id IS NOT DISTINCT FROM recorded_event.source_concept_id
    AND variant.source_value IS NOT DISTINCT FROM recorded_event.source_value
    AND variant.unit_concept_id IS NOT DISTINCT FROM recorded_event.unit_concept_id
    AND variant.unit IS NOT DISTINCT FROM recorded_event.unit
