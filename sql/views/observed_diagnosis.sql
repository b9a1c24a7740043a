-- The rows of `observation` that are a person's own ICD diagnoses: OMOP's vocabulary sends most V and
-- Z codes there, and some others. A code that belongs in condition_occurrence stays out, as here it
-- stands for a relative's disease or one to be ruled out. Without a source concept in `concept`, the
-- source value must look like an R, V or Z code, and the row must hold no answer.
WITH source AS (
    SELECT
        concept_id,
        bool_or(
            icd_version_of(vocabulary_id) IS NOT NULL
            AND domain_id IS DISTINCT FROM 'Condition'
            AND (domain_id = 'Observation' OR concept_code[1] IN ('R', 'V', 'Z'))
        ) IS true AS is_diagnosis
    FROM concept
    WHERE concept_id <> 0 AND concept_id IN (SELECT observation_source_concept_id FROM observation)
    GROUP BY concept_id
),
diagnosis AS (
    SELECT observation.*
    FROM observation
    LEFT JOIN source ON source.concept_id = observation_source_concept_id
    WHERE coalesce(
        is_diagnosis,
        regexp_full_match(observation_source_value, '[RVZ]\d\d(\.?[0-9A-Z]{1,4})?')
            AND value_as_number IS NULL AND value_as_string IS NULL
    )
)
-- A code that maps to concepts of both domains has a row in each table.
SELECT diagnosis.*
FROM diagnosis
ANTI JOIN condition_occurrence AS twin
    ON twin.person_id = diagnosis.person_id
    AND condition_start_date = observation_date
    AND coalesce(condition_source_value, condition_source_concept_id::VARCHAR)
        = coalesce(observation_source_value, observation_source_concept_id::VARCHAR)
