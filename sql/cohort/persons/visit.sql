-- One row per recorded visit of a person, numbered in order of time.
-- A visit covers `start` to `finish`, both inclusive. An end without a time of day covers its whole
-- day; a visit whose end is unknown, or before its start, ends as it starts.
WITH spans AS (
    SELECT
        person_id,
        coalesce(visit_start_datetime, visit_start_date::TIMESTAMP) AS start,
        known_at(coalesce(visit_end_datetime, visit_end_date::TIMESTAMP)) AS finish,
        -- Visits without an id are told apart by their start, far from any real id.
        coalesce(visit_occurrence_id, -(1::BIGINT << 61) - epoch_ms(start)) AS visit_id
    FROM visit_occurrence
),
merged AS (
    SELECT
        person_id, visit_id,
        min(start) AS start,
        max(CASE WHEN finish >= start THEN finish ELSE known_at(start) END) AS finish
    FROM spans
    WHERE start IS NOT NULL
    GROUP BY person_id, visit_id
)
SELECT *, row_number() OVER (PARTITION BY person_id ORDER BY start, finish, visit_id) AS position
FROM merged
ORDER BY person_id  -- So that a block of persons reads only its own.
