-- One row per person and time of history events that lack a recorded visit of their own and that
-- a visit covers. `history` has only persons from $first to $last.
SELECT stray.person_id, time, visit_id
FROM (
    SELECT DISTINCT person_id, time, known_at(time) AS known
    FROM history
    ANTI JOIN (FROM visit WHERE person_id BETWEEN $first AND $last) USING (person_id, visit_id)
) AS stray
ASOF JOIN (FROM visit_reach WHERE person_id BETWEEN $first AND $last) AS reach
    ON reach.person_id = stray.person_id AND known >= start
WHERE time <= finish
