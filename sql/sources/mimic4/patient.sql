-- One row per row of patients. MIMIC-IV gives the age in an anchor year and no birthday; a birth on
-- 1 January makes every later age anchor_age plus the calendar years since, as MIMIC reckons it.
SELECT subject_id, gender, TRY(make_date(anchor_year - anchor_age, 1, 1)::TIMESTAMP) AS birth, dod
FROM source.patients
