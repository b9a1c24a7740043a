-- One row per row of the layout's step stated_person, whose sex, race and ethnicity are words.
-- The words are kept, beside their concept or 0. MIMIC states Hispanic ethnicity as a race.
SELECT
    person_id,
    coalesce(sexes.concept_id, 0) AS gender_concept_id,
    year(birth) AS year_of_birth,
    month(birth) AS month_of_birth,
    day(birth) AS day_of_birth,
    birth AS birth_datetime,
    coalesce(races.concept_id, 0) AS race_concept_id,
    coalesce(ethnicities.concept_id, 0) AS ethnicity_concept_id,
    source_id AS person_source_value,
    sex AS gender_source_value,
    race AS race_source_value,
    ethnicity AS ethnicity_source_value
FROM stated_person
LEFT JOIN (FROM stated_group WHERE attribute = 'sex') AS sexes
    ON regexp_matches(lower(sex), '^(' || sexes.pattern || ')')
LEFT JOIN (FROM stated_group WHERE attribute = 'race') AS races
    ON regexp_matches(lower(race), '^(' || races.pattern || ')')
LEFT JOIN (FROM stated_group WHERE attribute = 'ethnicity') AS ethnicities
    ON regexp_matches(lower(coalesce(ethnicity, race)), '^(' || ethnicities.pattern || ')')
