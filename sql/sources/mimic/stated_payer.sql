-- One row per admission that names an insurance, from the day of admission to that of discharge.
SELECT
    subject_id AS person_id,
    admittime::DATE AS payer_plan_period_start_date,
    dischtime::DATE AS payer_plan_period_end_date,
    insurance AS payer_source_value
FROM source.admissions
WHERE insurance IS NOT NULL
