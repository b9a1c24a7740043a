-- One row per row of other_payer, whose name puts it in its insurance group.
SELECT
    payer_concept_id AS concept_id,
    'Private or self-pay' AS concept_name,
    'Payer' AS domain_id,
    'MIMIC payer' AS vocabulary_id,
    payer_source_value AS concept_code
FROM other_payer
