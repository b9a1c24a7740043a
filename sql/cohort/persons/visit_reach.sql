-- One row per person and visit start: of the visits begun by then, the one that lasts longest.
-- If any visit covers a moment, then the last of these rows at or before the moment does.
SELECT person_id, start, unnest(max(reach))
FROM (
    SELECT
        person_id, start,
        max({finish: finish, position: position, visit_id: visit_id})
            OVER (PARTITION BY person_id ORDER BY position ROWS UNBOUNDED PRECEDING) AS reach
    FROM visit
)
GROUP BY person_id, start
