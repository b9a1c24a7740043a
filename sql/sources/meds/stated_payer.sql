-- One row per day on which an insurance is stated, by a code or in the column `insurance`.
-- A static statement holds from the subject's first dated event.
WITH statements AS (
    SELECT person_id, time, stated FROM coded_event WHERE fact = 'insurance'
    UNION ALL
    SELECT subject_id, time, insurance FROM source.data WHERE insurance IS NOT NULL
),
first_events AS (
    SELECT subject_id AS person_id, min(time) AS first_time FROM source.data GROUP BY subject_id
)
SELECT DISTINCT
    person_id,
    coalesce(time, first_time)::DATE AS payer_plan_period_start_date,
    stated AS payer_source_value
FROM statements
JOIN first_events USING (person_id)
