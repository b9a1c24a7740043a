-- One row per row of patients, with a usable birth. MIMIC-III hides an age above 89 by putting the
-- birth 300 years before the first admission; such persons get that group's median age, 91.4.
-- All admissions fall in or after 2100, so a hidden age shows even without one.
WITH first_stay AS (
    SELECT subject_id, min(admittime) AS admitted FROM stay GROUP BY subject_id
)
SELECT
    subject_id,
    gender,
    CASE
        WHEN dob + INTERVAL 150 YEAR < coalesce(admitted, TIMESTAMP '2100-01-01')
            THEN date_trunc('day', coalesce(admitted, dob + INTERVAL 300 YEAR))
                - INTERVAL '91 years 146 days'
        ELSE dob
    END AS birth,
    dod
FROM source.patients
LEFT JOIN first_stay USING (subject_id)
