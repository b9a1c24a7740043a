-- One row per person with a visit: the start of the last, plus $offset.
SELECT person_id, max(start) + $offset AS index_time, max(position) AS position
FROM visit
GROUP BY person_id
