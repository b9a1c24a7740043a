-- One row per measurement row, with its unit as the catalogue names it. What was measured is the
-- standard concept, else the source's, else (with concept 0) the source value.
SELECT
    person_id,
    coalesce(nullif(concept_id, 0), source_concept_id, 0) AS measured_id,
    if(measured_id = 0, coalesce(source_value, ''), '') AS measured_text,
    unit_name.name AS unit,
    value,
    coalesce(operator_concept_id, 0) NOT IN (0, 4172703) AS censored  -- 4172703 is "=".
FROM recorded_event
LEFT JOIN unit_name
    ON unit_name.unit_concept_id = coalesce(recorded_event.unit_concept_id, 0)
    AND unit_name.text = coalesce(recorded_event.unit, '')
WHERE domain = 'measurement'
