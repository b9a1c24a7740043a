-- One row per person and time of history events that lack a recorded visit of their own and that
-- a visit covers.
SELECT stray.person_id, time, visit_id
FROM (
    SELECT DISTINCT person_id, time, known_at(time) AS known
    FROM history
    ANTI JOIN visit USING (person_id, visit_id)
) AS stray
ASOF JOIN visit_reach ON visit_reach.person_id = stray.person_id AND known >= start
WHERE time <= finish
