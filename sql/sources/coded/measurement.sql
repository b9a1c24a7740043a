-- One row per event of the domain measurement.
SELECT
    person_id,
    concept_id AS measurement_concept_id,
    time AS measurement_datetime,
    type_concept_id AS measurement_type_concept_id,
    operator_concept_id,
    value AS value_as_number,
    value_as_concept_id,
    unit_concept_id,
    range_low,
    range_high,
    visit_occurrence_id,
    source_value AS measurement_source_value,
    source_concept_id AS measurement_source_concept_id,
    unit AS unit_source_value,
    text_value AS value_source_value,
    if(
        lower(interpretation) IN ('abnormal', 'high', 'low', 'normal'), lower(interpretation), NULL
    ) AS interpretation
FROM whole_event
WHERE domain = 'measurement'
