-- One row per patient with a date of death.
SELECT local_id('Synthea patient', id) AS person_id, deathdate AS death_date
FROM source.patients
WHERE deathdate IS NOT NULL
