-- One row per person. Of a repeated person, the most complete row counts.
-- An unknown month or day of birth is the first.
-- Persons who share a `description` share their groups.
WITH one_row AS (
    SELECT
        person_id, gender_concept_id, gender_source_value, race_concept_id, race_source_value,
        ethnicity_concept_id, ethnicity_source_value,
        coalesce(
            birth_datetime::DATE,
            try(make_date(year_of_birth, coalesce(month_of_birth, 1), coalesce(day_of_birth, 1))),
            try(make_date(year_of_birth, 1, 1))
        )::TIMESTAMP AS born
    FROM person
    WHERE person_id IS NOT NULL
    QUALIFY row_number() OVER (
        PARTITION BY person_id
        ORDER BY
            born IS NULL, gender_concept_id DESC, race_concept_id DESC, ethnicity_concept_id DESC,
            born, gender_source_value, race_source_value, ethnicity_source_value
    ) = 1
),
named AS (
    SELECT concept_id, min(concept_name) AS name
    FROM concept
    WHERE concept_id <> 0
        AND concept_id IN (SELECT unnest([gender_concept_id, race_concept_id]) FROM one_row)
    GROUP BY concept_id
)
SELECT
    one_row.*,
    gender.name AS gender_name,
    race.name AS race_name,
    dense_rank() OVER (
        ORDER BY
            gender_concept_id, gender_source_value, race_concept_id, race_source_value,
            ethnicity_concept_id, ethnicity_source_value
    ) AS description
FROM one_row
LEFT JOIN named AS gender ON gender.concept_id = gender_concept_id
LEFT JOIN named AS race ON race.concept_id = race_concept_id
