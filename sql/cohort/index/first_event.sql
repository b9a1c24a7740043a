-- One row per person with a dated event of $concept_set: the time of the first, plus $offset.
SELECT person_id, min(time) + $offset AS index_time, NULL::BIGINT AS position
FROM coded_event
WHERE list_contains($domains::VARCHAR[], domain)
    AND variant IN (SELECT variant FROM membership WHERE concept_set = $concept_set)
    AND time IS NOT NULL
GROUP BY person_id
