-- One row per row of the data, with the meaning of its code. A row's own domain and unit come first.
-- meds_etl names the OMOP table that a row came from, which tells what a SNOMED code stands for.
SELECT
    data.subject_id AS person_id,
    visit_key.visit_occurrence_id,
    time,
    try_cast("end" AS TIMESTAMP) AS stop,
    fact,
    coalesce(stated, text_value) AS stated,
    CASE
        WHEN lower(data.domain) IN ('condition', 'drug', 'procedure', 'measurement')
            THEN lower(data.domain)
        WHEN "table" IN ('condition', 'procedure', 'measurement') THEN "table"
        WHEN "table" = 'drug_exposure' THEN 'drug'
        WHEN "table" IN ('observation', 'device_exposure', 'note', 'visit', 'visit_detail')
            THEN 'observation'
        ELSE meaning.domain
    END AS domain,
    concept_id,
    source_concept_id,
    concept_code AS source_value,
    coalesce(
        numeric_value,
        if(regexp_matches(text_value, '^-?\d*\.?\d+$'), try_cast(text_value AS DOUBLE), NULL)
    ) AS value,
    text_value,
    -- Where OMOP has a unit only as a concept, meds_etl writes that concept's vocabulary and code.
    coalesce(
        nullif(nullif(regexp_replace(data.unit, '^UCUM/', ''), 'UNK'), 'None/No matching concept'),
        meaning.unit
    ) AS unit,
    -- Data sets that were made from OMOP have the unit's concept id here.
    coalesce(unit_concept_id, if(length(data.unit) >= 4, try_cast(data.unit AS BIGINT), NULL))
        AS unit_concept_id,
    interpretation,
    race,
    insurance
FROM source.data
JOIN code_meaning AS meaning USING (code)
LEFT JOIN visit_key
    ON visit_key.subject_id = data.subject_id
    AND visit = coalesce(visit_id, hadm_id, data.visit_occurrence_id)
