-- One row per subject with a death, at the first.
SELECT person_id, min(time) AS death_datetime
FROM coded_event
WHERE fact = 'death'
GROUP BY person_id
