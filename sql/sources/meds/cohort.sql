-- One row per row of the label files, with the subject's split, for a study's own SQL to select.
WITH splits AS (SELECT subject_id, min(split) AS split FROM source.subject_splits GROUP BY ALL)
SELECT
    subject_id,
    prediction_time::DATE AS cohort_start_date,
    prediction_time,
    try_cast(boolean_value AS BOOLEAN) AS boolean_value,
    split
FROM source.labels
LEFT JOIN splits USING (subject_id)
