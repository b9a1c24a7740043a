-- One row per encounter.
SELECT
    local_id('Synthea encounter', id) AS visit_occurrence_id,
    local_id('Synthea patient', patient) AS person_id,
    CASE
        WHEN encounterclass = 'inpatient' THEN 9201
        WHEN encounterclass IN ('ambulatory', 'outpatient', 'wellness') THEN 9202
        WHEN encounterclass IN ('emergency', 'urgentcare') THEN 9203
        ELSE 0
    END AS visit_concept_id,
    start AS visit_start_datetime,
    stop AS visit_end_datetime,
    encounterclass AS visit_source_value
FROM source.encounters
