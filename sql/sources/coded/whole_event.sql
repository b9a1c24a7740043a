-- The rows of the layout's step coded_event, with null in each column that the source has not.
FROM coded_event
UNION ALL BY NAME
SELECT
    NULL::TIMESTAMP AS stop,
    NULL::BIGINT AS type_concept_id,
    NULL::BIGINT AS operator_concept_id,
    NULL::BIGINT AS value_as_concept_id,
    NULL::BIGINT AS unit_concept_id,
    NULL::DOUBLE AS range_low,
    NULL::DOUBLE AS range_high,
    NULL::VARCHAR AS interpretation
WHERE false
