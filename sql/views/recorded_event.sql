-- One row per diagnosis, drug, procedure and measurement, without its concept's name.
-- `time` is the datetime, else the date at midnight. OMOP writes an unknown time of day as
-- midnight, so exactly midnight is not `timed`.
WITH events AS (
    SELECT
        person_id,
        visit_occurrence_id AS visit_id,
        'measurement' AS domain,
        coalesce(measurement_datetime, measurement_date::TIMESTAMP) AS time,
        measurement_concept_id AS concept_id,
        measurement_source_concept_id AS source_concept_id,
        measurement_source_value AS source_value,
        value_as_number AS value,
        operator_concept_id,
        value_as_concept_id AS value_concept_id,
        value_source_value AS value_text,
        unit_concept_id,
        unit_source_value AS unit,
        range_low,
        range_high,
        interpretation
    FROM measurement
    UNION ALL
    SELECT
        person_id, visit_occurrence_id, 'condition',
        coalesce(condition_start_datetime, condition_start_date::TIMESTAMP),
        condition_concept_id, condition_source_concept_id, condition_source_value,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM condition_occurrence
    UNION ALL
    SELECT
        person_id, visit_occurrence_id, 'condition',
        coalesce(observation_datetime, observation_date::TIMESTAMP),
        observation_concept_id, observation_source_concept_id, observation_source_value,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM observed_diagnosis
    UNION ALL
    SELECT
        person_id, visit_occurrence_id, 'drug',
        coalesce(drug_exposure_start_datetime, drug_exposure_start_date::TIMESTAMP),
        drug_concept_id, drug_source_concept_id, drug_source_value,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM drug_exposure
    UNION ALL
    SELECT
        person_id, visit_occurrence_id, 'procedure',
        coalesce(procedure_datetime, procedure_date::TIMESTAMP),
        procedure_concept_id, procedure_source_concept_id, procedure_source_value,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM procedure_occurrence
)
SELECT
    person_id, visit_id, domain, time,
    coalesce(epoch_us(time) % 86400000000 <> 0, false) AS timed,
    concept_id, source_concept_id, source_value, value, operator_concept_id, value_concept_id,
    value_text, unit_concept_id, unit, range_low, range_high, interpretation
FROM events
