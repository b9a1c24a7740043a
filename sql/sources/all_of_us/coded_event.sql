-- One row per event, and one per row of the ZIP export as the survey answer that it came from.
-- A unit's name is the curated unit, so it comes before the site's own text.
SELECT
    person_id, visit_occurrence_id, domain, time, stop, concept_id, type_concept_id,
    source_concept_id, source_value, operator_concept_id, value_as_concept_id, unit_concept_id,
    range_low, range_high,
    value_as_number AS value,
    coalesce(value_as_string, value_source_value) AS text_value,
    coalesce(nullif(unit_concept_name, 'No matching concept'), unit_source_value) AS unit,
    value_as_concept_name AS interpretation
FROM identified_event
UNION ALL BY NAME
SELECT
    person_id,
    'observation' AS domain,
    observation_datetime AS time,
    0 AS concept_id,
    1585250 AS source_concept_id,  -- The survey question that asks for the ZIP code
    coalesce(zip3_as_string, zip_code) AS text_value
FROM residence
