-- One row per row of payer_transitions, under the payer's name. Older exports give whole years.
WITH periods AS (
    SELECT patient, start_date, end_date, payer FROM source.payer_transitions
    UNION ALL
    SELECT patient, make_date(start_year, 1, 1), make_date(end_year, 12, 31), payer
    FROM source.payer_years
),
names AS (SELECT id AS payer, min(name) AS name FROM source.payers GROUP BY id)
SELECT
    local_id('Synthea patient', patient) AS person_id,
    start_date AS payer_plan_period_start_date,
    end_date AS payer_plan_period_end_date,
    coalesce(name, payer) AS payer_source_value
FROM periods
LEFT JOIN names USING (payer)
