-- Under next_visit, one row for the index visit and each later one. Nothing in them is history.
SELECT person_id, visit_id
FROM visit
JOIN person_index USING (person_id)
WHERE $next_visit AND visit.position >= person_index.position
