-- One row per outcome event in a recorded visit: its own, else the one that covers its time.
WITH own AS (
    SELECT *, known_at(time) AS known FROM outcome_event LEFT JOIN visit USING (person_id, visit_id)
)
SELECT person_id, position FROM own WHERE position IS NOT NULL
UNION ALL
SELECT stray.person_id, visit_reach.position
FROM (FROM own WHERE position IS NULL) AS stray
ASOF JOIN visit_reach ON visit_reach.person_id = stray.person_id AND known >= visit_reach.start
WHERE time <= visit_reach.finish
