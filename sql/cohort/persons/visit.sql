-- One row per recorded visit of a person, numbered in order of time. Rows with one id are merged.
WITH merged AS (
    SELECT person_id, visit_id, min(start) AS start, max(finish) AS finish
    FROM visit_span
    GROUP BY person_id, visit_id
)
SELECT *, row_number() OVER (PARTITION BY person_id ORDER BY start, finish, visit_id) AS position
FROM merged
ORDER BY person_id  -- So that a block of persons reads only its own.
