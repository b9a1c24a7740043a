-- Every row of recorded_event once, with its variant.
SELECT recorded_event.*, variant
FROM recorded_event
JOIN (SELECT variant, digest FROM variant)
    ON digest = hash(domain, concept_id, source_concept_id, source_value, unit_concept_id, unit)
