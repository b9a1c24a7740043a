-- One row per person with an index time, as known then, in order of person_id.
-- Age is in completed years, and unknown above $oldest. Insurance is that of the last plan of a
-- known kind to start at or before the index. The ZIP code is the last one strictly before it.
WITH insured AS (
    SELECT
        person_id,
        first(insurance ORDER BY payer_plan_period_start_date DESC NULLS LAST, insurance)
            AS insurance
    FROM payer_plan_period AS plan
    JOIN person_index USING (person_id)
    JOIN payer_group
        ON payer_group.payer_source_value IS NOT DISTINCT FROM plan.payer_source_value
        AND payer_group.payer_concept_id IS NOT DISTINCT FROM plan.payer_concept_id
    WHERE insurance <> $unknown AND coalesce(payer_plan_period_start_date <= index_time, true)
    GROUP BY person_id
),
lived AS (
    SELECT person_id, first(zip3 ORDER BY time DESC NULLS LAST, zip3) AS zip3
    FROM zip_record
    JOIN person_index USING (person_id)
    WHERE zip3 IS NOT NULL AND coalesce(known_at(time) < index_time, true)
    GROUP BY person_id
),
area AS (
    SELECT
        coalesce(TRY_CAST(zip3 AS BIGINT), TRY_CAST(left(zip3_as_string, 3) AS BIGINT)) AS area,
        median(median_income) AS median_income,
        median(deprivation_index) AS deprivation_index
    FROM zip3_ses_map
    GROUP BY ALL
),
aged AS (
    SELECT
        *,
        year(index_time) - year(born)
            - ((month(index_time), day(index_time)) < (month(born), day(born)))::INTEGER AS years
    FROM person_index
    LEFT JOIN demographics USING (person_id)
)
SELECT
    person_id, index_time, born,
    CASE WHEN years BETWEEN 0 AND $oldest THEN years END::DOUBLE AS age,
    coalesce(sex, $unknown) AS sex,
    coalesce(race, $unknown) AS race,
    coalesce(insurance, $unknown) AS insurance,
    median_income, deprivation_index
FROM aged
LEFT JOIN description_group USING (description)
LEFT JOIN insured USING (person_id)
LEFT JOIN lived USING (person_id)
LEFT JOIN area ON area.area = lived.zip3
ORDER BY person_id
