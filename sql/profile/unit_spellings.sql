-- One row per way in which measurements state their unit; 0 and '' stand for none.
WITH used AS (
    SELECT DISTINCT
        coalesce(unit_concept_id, 0) AS unit_concept_id, coalesce(unit_source_value, '') AS text
    FROM measurement
)
SELECT unit_concept_id, text, min(concept_code) AS concept_code
FROM used
LEFT JOIN concept ON concept_id = nullif(unit_concept_id, 0)
GROUP BY unit_concept_id, text
