-- One row per event that is history: known strictly before the person's index time, in no closed
-- visit, and not the outcome.
SELECT event.*, index_time
FROM coded_event AS event
JOIN person_index USING (person_id)
ANTI JOIN closed_visit USING (person_id, visit_id)
ANTI JOIN outcome_event
    ON outcome_event.person_id = event.person_id
    AND outcome_event.variant = event.variant
    AND outcome_event.time = event.time
    AND outcome_event.value IS NOT DISTINCT FROM event.value
WHERE known_at(event.time) < index_time
