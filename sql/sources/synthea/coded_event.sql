-- One row per condition, procedure, medication and observation. Tests, vital signs and scores are
-- measurements. Survey answers, and Synthea's own QALY, DALY and QOLS, stay observations.
WITH events AS (
    SELECT
        patient, encounter, start AS time, stop, code, description, 'condition' AS domain,
        CASE
            WHEN regexp_matches(system, 'icd.?10', 'i') THEN 'ICD10CM'
            WHEN regexp_matches(system, 'icd.?9', 'i') THEN 'ICD9CM'
            ELSE 'SNOMED'
        END AS vocabulary
    FROM source.conditions
    UNION ALL BY NAME
    SELECT
        patient, encounter, start AS time, stop, code, description, 'procedure' AS domain,
        if(system IS NULL OR system ILIKE '%snomed%', 'SNOMED', system) AS vocabulary
    FROM source.procedures
    UNION ALL BY NAME
    SELECT
        patient, encounter, start AS time, stop, code, description, 'drug' AS domain,
        'RxNorm' AS vocabulary
    FROM source.medications
    UNION ALL BY NAME
    SELECT
        patient, encounter, date AS time, code, description, value, value_text AS text_value,
        units AS unit,
        if(regexp_matches(code, '^\d+-\d$'), 'LOINC', 'Synthea') AS vocabulary,
        if(
            vocabulary = 'LOINC'
                AND (coalesce(type, 'numeric') = 'numeric'
                    OR category IN ('laboratory', 'vital-signs')),
            'measurement',
            'observation'
        ) AS domain
    FROM source.observations
)
SELECT
    local_id('Synthea patient', patient) AS person_id,
    local_id('Synthea encounter', encounter) AS visit_occurrence_id,
    time,
    stop,
    domain,
    vocabulary,
    code AS source_value,
    description AS name,
    0 AS concept_id,
    local_id(vocabulary, code) AS source_concept_id,
    value,
    text_value,
    unit
FROM events
