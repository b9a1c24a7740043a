-- One row per distinct row of the person exports: data sets of one cohort repeat its persons.
-- Gender fills OMOP's gender, as in the full CDM; sex at birth stays beside it.
SELECT DISTINCT
    person_id,
    coalesce(gender_concept_id, if(gender IS NULL, sex_at_birth_concept_id, NULL), 0)
        AS gender_concept_id,
    year(date_of_birth) AS year_of_birth,
    month(date_of_birth) AS month_of_birth,
    day(date_of_birth) AS day_of_birth,
    date_of_birth AS birth_datetime,
    coalesce(race_concept_id, 0) AS race_concept_id,
    coalesce(ethnicity_concept_id, 0) AS ethnicity_concept_id,
    coalesce(gender, if(named_person.gender_concept_id IS NULL, sex_at_birth, NULL))
        AS gender_source_value,
    race AS race_source_value,
    ethnicity AS ethnicity_source_value,
    sex_at_birth_concept_id,
    sex_at_birth AS sex_at_birth_source_value
FROM named_person
