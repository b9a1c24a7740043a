-- One row per person: the last moment of their events and visits, and of their observation
-- periods. Both are inclusive, and a date alone lasts to the end of its day.
WITH moments AS (
    SELECT person_id, known_at(time) AS moment FROM recorded_event
    UNION ALL
    SELECT person_id, coalesce(real_end(finish), known_at(start)) FROM visit
    UNION ALL
    SELECT person_id, known_at(time) FROM zip_record
),
recorded AS (SELECT person_id, max(moment) AS last_recorded FROM moments GROUP BY person_id),
observed AS (
    SELECT
        person_id,
        known_at(real_end(max(observation_period_end_date))::TIMESTAMP) AS last_observed
    FROM observation_period
    GROUP BY person_id
)
SELECT person_id, last_recorded, last_observed
FROM demographics
LEFT JOIN recorded USING (person_id)
LEFT JOIN observed USING (person_id)
