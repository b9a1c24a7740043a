-- One row per history event, by person and time, ties by visit, code and value. Text is added after
-- the sort. An event is in its own visit, else in one that covers it, else in one of its own day.
-- A lab bears its token at its first abnormal reading in a visit.
-- `events` has only persons from $first to $last.
WITH placed AS NOT MATERIALIZED (
    SELECT
        events.person_id,
        coalesce(
            visit.visit_id,
            stray_visit.visit_id,
            -- Far below any real id: 39 bits of the person, then 22 of the day.
            -(1::BIGINT << 62) - ((events.person_id & ((1::BIGINT << 39) - 1)) << 22)
                - (events.time::DATE - DATE '0001-01-01')
        ) AS visit_id,
        events.time, spelling, value, token_number, abnormal, is_lab
    FROM events
    LEFT JOIN (FROM visit WHERE person_id BETWEEN $first AND $last) AS visit
        ON visit.person_id = events.person_id AND visit.visit_id = events.visit_id
    LEFT JOIN stray_visit
        ON stray_visit.person_id = events.person_id AND stray_visit.time = events.time
),
marked AS (
    SELECT *, NOT is_lab AS bears_token FROM placed WHERE NOT (abnormal AND is_lab)
    UNION ALL
    SELECT
        *,
        row_number() OVER (
            PARTITION BY person_id, visit_id, token_number ORDER BY time, spelling, value
        ) = 1
    FROM placed
    WHERE abnormal AND is_lab
)
SELECT person_id, visit_id, time, spelling, value, bears_token
FROM marked
ORDER BY person_id, time, visit_id, spelling, value, bears_token
