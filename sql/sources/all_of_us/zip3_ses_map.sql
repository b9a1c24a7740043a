-- One row per area: that of the latest survey year, where exports differ.
SELECT
    zip3,
    zip3_as_string,
    assisted_income AS fraction_assisted_income,
    high_school_education AS fraction_high_school_edu,
    median_income,
    no_health_insurance AS fraction_no_health_ins,
    poverty AS fraction_poverty,
    vacant_housing AS fraction_vacant_housing,
    deprivation_index,
    american_community_survey_year AS acs
FROM residence
WHERE zip3 IS NOT NULL
QUALIFY 1 = row_number() OVER (
    PARTITION BY zip3 ORDER BY acs DESC NULLS LAST, median_income, deprivation_index
)
