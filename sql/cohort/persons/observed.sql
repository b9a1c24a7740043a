-- One row per person: the last moment of their observation periods, inclusive, or null.
SELECT
    person_id,
    known_at(real_end(max(observation_period_end_date))::TIMESTAMP) AS last_observed
FROM demographics
LEFT JOIN observation_period USING (person_id)
GROUP BY person_id
