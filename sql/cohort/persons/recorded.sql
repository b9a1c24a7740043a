-- One row per person with an event or a visit: the last moment of any, inclusive. A date alone
-- lasts to the end of its day.
WITH moments AS (
    SELECT person_id, known_at(time) AS moment FROM recorded_event
    UNION ALL
    SELECT person_id, coalesce(real_end(finish), known_at(start)) FROM visit_span
    UNION ALL
    SELECT person_id, known_at(time) FROM zip_record
)
SELECT person_id, max(moment) AS last_recorded FROM moments GROUP BY person_id
