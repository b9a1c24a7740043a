-- One row per person: the midnight after their last event or visit. Without any, the record ends
-- with the observation period, else with the lake's last record.
SELECT
    person_id,
    date_trunc('day', coalesce(last_recorded, last_observed, max(last_recorded) OVER ()))::TIMESTAMP
        + INTERVAL 1 DAY AS index_time,
    NULL::BIGINT AS position
FROM observed
LEFT JOIN recorded USING (person_id)
QUALIFY index_time IS NOT NULL
