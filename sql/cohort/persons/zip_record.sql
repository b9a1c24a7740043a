-- One row per record of a person's ZIP code, which All of Us keeps as the answer to $question.
SELECT
    person_id,
    coalesce(observation_datetime, observation_date::TIMESTAMP) AS time,
    TRY_CAST(regexp_extract(value_as_string, '^[0-9]{3}') AS BIGINT) AS zip3
FROM observation
WHERE observation_source_concept_id = $question
