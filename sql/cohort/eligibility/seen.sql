-- One row per person and each of $concept_sets that their history has, at any distance in time.
SELECT DISTINCT person_id, concept_set
FROM history_event
JOIN membership USING (variant)
WHERE list_contains($domains::VARCHAR[], history_event.domain)
    AND list_contains($concept_sets::VARCHAR[], concept_set)
