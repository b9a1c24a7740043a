-- One row per distinct payer, with the name of its concept.
SELECT payer_source_value, payer_concept_id, min(concept_name) AS payer_name
FROM (SELECT DISTINCT payer_source_value, payer_concept_id FROM payer_plan_period)
LEFT JOIN concept ON concept_id = payer_concept_id AND concept_id <> 0
GROUP BY ALL
