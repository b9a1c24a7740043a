-- One row per event and per fact of the persons of one shard, by subject and time, static facts first.
-- A cohort knows ages and no birthdays, so a birth lies midway in the year that the age allows, or
-- as near to that as the first event permits.
WITH first_events AS (SELECT person_id, min(time) AS first_time FROM events GROUP BY person_id),
births AS (
    SELECT
        person_id,
        index_time::DATE - to_years(age::INTEGER) AS latest,
        greatest(
            latest - INTERVAL 364 DAYS, least(latest - INTERVAL 182 DAYS, first_time::DATE)
        ) AS born
    FROM persons
    LEFT JOIN first_events USING (person_id)
    WHERE age IS NOT NULL
),
rows AS (
    SELECT
        person_id, NULL::TIMESTAMP AS time, -1 AS place,
        unnest(['GENDER//' || sex, 'RACE//' || race, 'INSURANCE//' || insurance]) AS code
    FROM persons
    UNION ALL BY NAME
    SELECT person_id, born AS time, -1 AS place, 'MEDS_BIRTH' AS code FROM births
    UNION ALL BY NAME
    SELECT
        person_id, time, place, meds_code.code, try_cast(value AS FLOAT) AS numeric_value, unit,
        visit_id, domain, CASE WHEN token ^@ 'l_' THEN 'abnormal' END AS interpretation
    FROM events
    SEMI JOIN persons USING (person_id)
    JOIN meds_code ON number = events.code
)
SELECT person_id AS subject_id, time, code, numeric_value, unit, visit_id, interpretation, domain
FROM rows
ORDER BY subject_id, time NULLS FIRST, place, code
