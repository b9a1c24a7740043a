-- One row per person with two or more visits: the start of the first visit with the outcome, or
-- without one, of the last visit.
WITH visited AS (
    SELECT person_id, max(position) AS last FROM visit GROUP BY person_id HAVING last >= 2
),
affected AS (SELECT person_id, min(position) AS first FROM outcome_visit GROUP BY person_id)
SELECT visited.person_id, start AS index_time, position
FROM visited
LEFT JOIN affected USING (person_id)
JOIN visit ON visit.person_id = visited.person_id AND position = coalesce(first, last)
