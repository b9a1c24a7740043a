-- One row per row of the five event exports, under common column names.
SELECT
    'condition' AS domain, condition_start_datetime AS time, condition_end_datetime AS stop,
    condition_concept_id AS concept_id, condition_type_concept_id AS type_concept_id,
    condition_source_concept_id AS source_concept_id, condition_source_value AS source_value, *
FROM source.condition
UNION ALL BY NAME
SELECT
    'drug' AS domain, drug_exposure_start_datetime AS time, drug_exposure_end_datetime AS stop,
    drug_concept_id AS concept_id, drug_type_concept_id AS type_concept_id,
    drug_source_concept_id AS source_concept_id, drug_source_value AS source_value, *
FROM source.drug
UNION ALL BY NAME
SELECT
    'procedure' AS domain, procedure_datetime AS time,
    procedure_concept_id AS concept_id, procedure_type_concept_id AS type_concept_id,
    procedure_source_concept_id AS source_concept_id, procedure_source_value AS source_value, *
FROM source.procedure
UNION ALL BY NAME
SELECT
    'measurement' AS domain, measurement_datetime AS time,
    measurement_concept_id AS concept_id, measurement_type_concept_id AS type_concept_id,
    measurement_source_concept_id AS source_concept_id, measurement_source_value AS source_value, *
FROM source.measurement
UNION ALL BY NAME
SELECT
    'observation' AS domain, observation_datetime AS time,
    observation_concept_id AS concept_id, observation_type_concept_id AS type_concept_id,
    observation_source_concept_id AS source_concept_id, observation_source_value AS source_value, *
FROM source.observation
