-- One row per row of labevents, chartevents and omr. Labs go by item id: MIMIC-III's own LOINC
-- column takes some percentages for counts. The flag `delta` marks a change, not an abnormal level.
-- A chart entry that staff marked as an error keeps its text, in a form that gives no number.
SELECT
    labevent_id AS measurement_id,
    subject_id AS person_id,
    0 AS measurement_concept_id,
    charttime AS measurement_datetime,
    valuenum AS value_as_number,
    NULL::BIGINT AS unit_concept_id,
    ref_range_lower AS range_low,
    ref_range_upper AS range_high,
    hadm_id AS visit_occurrence_id,
    code AS measurement_source_value,
    source_concept_id AS measurement_source_concept_id,
    valueuom AS unit_source_value,
    value AS value_source_value,
    if(lower(flag) = 'abnormal', 'abnormal', NULL) AS interpretation
FROM source.labevents
LEFT JOIN item USING (itemid)
UNION ALL
SELECT
    NULL, subject_id, 0, charttime, if(error = 1, NULL, valuenum), NULL, NULL, NULL, hadm_id,
    code, source_concept_id, valueuom, if(error = 1, concat('error: ', value), value), NULL
FROM source.chartevents
LEFT JOIN item USING (itemid)
UNION ALL
SELECT
    NULL, subject_id, coalesce(concept_id, 0), chartdate::TIMESTAMP, result_value, unit_concept_id,
    NULL, NULL, NULL, result_name,
    coalesce(local_id('LOINC', loinc), local_id('MIMIC omr', result_name)),
    unit, result_value_text, NULL
FROM source.omr
LEFT JOIN body_size USING (result_name)
