-- One row per row of each table that has persons, in one shape. `content` is a hash of the row
-- without its id. The concept columns are null in tables whose rows need no concept.
WITH rows AS (
    SELECT
        'person' AS table_name, person_id, person_id AS row_id, NULL::BIGINT AS visit_id,
        NULL::TIMESTAMP AS started, NULL::TIMESTAMP AS ended, NULL::BIGINT AS concept_id,
        NULL::BIGINT AS source_concept_id, NULL::VARCHAR AS source_value,
        hash(*COLUMNS(*)) AS content
    FROM person
    UNION ALL
    SELECT
        'observation_period', person_id, observation_period_id, NULL, observation_period_start_date,
        observation_period_end_date, NULL, NULL, NULL,
        hash(*COLUMNS(* EXCLUDE observation_period_id))
    FROM observation_period
    UNION ALL
    SELECT
        'visit_occurrence', person_id, visit_occurrence_id, NULL,
        coalesce(visit_start_datetime, visit_start_date),
        coalesce(visit_end_datetime, visit_end_date), NULL, NULL, NULL,
        hash(*COLUMNS(* EXCLUDE visit_occurrence_id))
    FROM visit_occurrence
    UNION ALL
    SELECT
        'visit_detail', person_id, visit_detail_id, visit_occurrence_id,
        coalesce(visit_detail_start_datetime, visit_detail_start_date),
        coalesce(visit_detail_end_datetime, visit_detail_end_date), NULL, NULL, NULL,
        hash(*COLUMNS(* EXCLUDE visit_detail_id))
    FROM visit_detail
    UNION ALL
    SELECT
        'condition_occurrence', person_id, condition_occurrence_id, visit_occurrence_id,
        coalesce(condition_start_datetime, condition_start_date),
        coalesce(condition_end_datetime, condition_end_date),
        coalesce(condition_concept_id, 0), condition_source_concept_id, condition_source_value,
        hash(*COLUMNS(* EXCLUDE condition_occurrence_id))
    FROM condition_occurrence
    UNION ALL
    SELECT
        'drug_exposure', person_id, drug_exposure_id, visit_occurrence_id,
        coalesce(drug_exposure_start_datetime, drug_exposure_start_date),
        coalesce(drug_exposure_end_datetime, drug_exposure_end_date),
        coalesce(drug_concept_id, 0), drug_source_concept_id, drug_source_value,
        hash(*COLUMNS(* EXCLUDE drug_exposure_id))
    FROM drug_exposure
    UNION ALL
    SELECT
        'procedure_occurrence', person_id, procedure_occurrence_id, visit_occurrence_id,
        coalesce(procedure_datetime, procedure_date),
        coalesce(procedure_end_datetime, procedure_end_date),
        coalesce(procedure_concept_id, 0), procedure_source_concept_id, procedure_source_value,
        hash(*COLUMNS(* EXCLUDE procedure_occurrence_id))
    FROM procedure_occurrence
    UNION ALL
    SELECT
        'device_exposure', person_id, device_exposure_id, visit_occurrence_id,
        coalesce(device_exposure_start_datetime, device_exposure_start_date),
        coalesce(device_exposure_end_datetime, device_exposure_end_date),
        coalesce(device_concept_id, 0), device_source_concept_id, device_source_value,
        hash(*COLUMNS(* EXCLUDE device_exposure_id))
    FROM device_exposure
    UNION ALL
    SELECT
        'measurement', person_id, measurement_id, visit_occurrence_id,
        coalesce(measurement_datetime, measurement_date), NULL,
        coalesce(measurement_concept_id, 0), measurement_source_concept_id,
        measurement_source_value, hash(*COLUMNS(* EXCLUDE measurement_id))
    FROM measurement
    UNION ALL
    SELECT
        'observation', person_id, observation_id, visit_occurrence_id,
        coalesce(observation_datetime, observation_date), NULL,
        coalesce(observation_concept_id, 0), observation_source_concept_id,
        observation_source_value, hash(*COLUMNS(* EXCLUDE observation_id))
    FROM observation
    UNION ALL
    SELECT
        'death', person_id, person_id, NULL, coalesce(death_datetime, death_date), NULL,
        NULL, NULL, NULL, hash(*COLUMNS(*))
    FROM death
    UNION ALL
    SELECT
        'note', person_id, note_id, visit_occurrence_id, coalesce(note_datetime, note_date), NULL,
        NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE note_id))
    FROM note
    UNION ALL
    SELECT
        'specimen', person_id, specimen_id, NULL, coalesce(specimen_datetime, specimen_date), NULL,
        NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE specimen_id))
    FROM specimen
    UNION ALL
    SELECT
        'payer_plan_period', person_id, payer_plan_period_id, NULL, payer_plan_period_start_date,
        payer_plan_period_end_date, NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE payer_plan_period_id))
    FROM payer_plan_period
    UNION ALL
    SELECT
        'drug_era', person_id, drug_era_id, NULL, drug_era_start_date, drug_era_end_date,
        NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE drug_era_id))
    FROM drug_era
    UNION ALL
    SELECT
        'dose_era', person_id, dose_era_id, NULL, dose_era_start_date, dose_era_end_date,
        NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE dose_era_id))
    FROM dose_era
    UNION ALL
    SELECT
        'condition_era', person_id, condition_era_id, NULL, condition_era_start_date,
        condition_era_end_date, NULL, NULL, NULL, hash(*COLUMNS(* EXCLUDE condition_era_id))
    FROM condition_era
    UNION ALL
    SELECT
        'episode', person_id, episode_id, NULL, coalesce(episode_start_datetime, episode_start_date),
        coalesce(episode_end_datetime, episode_end_date), NULL, NULL, NULL,
        hash(*COLUMNS(* EXCLUDE episode_id))
    FROM episode
)
SELECT *, started::DATE AS day FROM rows
