-- One row per row of patients. The id is a digest of the UUID, which is kept as the source value.
SELECT
    local_id('Synthea patient', id) AS person_id,
    id AS source_id,
    birthdate::TIMESTAMP AS birth,
    gender AS sex,
    race,
    ethnicity
FROM source.patients
