-- One row per event in the history of a person of `person_index`, with that person's columns.
-- History is known strictly before the index time, is in no closed visit, and is not the outcome.
SELECT event.*, person_index.* EXCLUDE (person_id)
FROM coded_event AS event
JOIN person_index USING (person_id)
ANTI JOIN closed_visit USING (person_id, visit_id)
ANTI JOIN (SELECT DISTINCT variant FROM outcome_event WHERE NOT by_value) USING (variant)
ANTI JOIN (FROM outcome_event WHERE by_value) AS outcome
    ON outcome.person_id = event.person_id
    AND outcome.variant = event.variant
    AND outcome.time = event.time
    AND outcome.value IS NOT DISTINCT FROM event.value
WHERE known_at(event.time) < index_time
