-- One row per person: the first and last moment of their observation periods, inclusive, or null.
-- The gaps between periods count as observed, since some sources have a period for each stay.
SELECT
    person_id,
    min(observation_period_start_date)::TIMESTAMP AS first_observed,
    known_at(real_end(max(observation_period_end_date))::TIMESTAMP) AS last_observed
FROM demographics
LEFT JOIN observation_period USING (person_id)
GROUP BY person_id
