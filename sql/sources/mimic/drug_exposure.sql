-- One row per prescription. One without a start is timed at discharge, by when it was surely known.
SELECT
    subject_id AS person_id,
    0 AS drug_concept_id,
    coalesce(starttime, startdate, dischtime) AS drug_exposure_start_datetime,
    coalesce(stoptime, enddate) AS drug_exposure_end_datetime,
    hadm_id AS visit_occurrence_id,
    drug AS drug_source_value,
    local_id('MIMIC drug', drug) AS drug_source_concept_id,
    route AS route_source_value
FROM source.prescriptions
LEFT JOIN stay USING (subject_id, hadm_id)
