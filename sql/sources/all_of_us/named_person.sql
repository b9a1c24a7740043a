-- The rows of the person exports with text in each name, where the Data Explorer has a concept id.
SELECT
    * REPLACE (
        coalesce(t_disp_gender, gender) AS gender,
        coalesce(t_disp_race, race) AS race,
        coalesce(t_disp_ethnicity, ethnicity) AS ethnicity,
        coalesce(t_disp_sex_at_birth, sex_at_birth) AS sex_at_birth
    )
FROM source.person
