-- One row if the layout's step stated_payer is like MIMIC-IV before 3.0, where `Other` is all but
-- Medicare and Medicaid. Later versions name private payers and self-pay, and `Other` is neither.
SELECT 'Other' AS payer_source_value, local_id('MIMIC payer', 'Other') AS payer_concept_id
FROM stated_payer
HAVING bool_or(stated_payer.payer_source_value = 'Other')
    AND bool_and(stated_payer.payer_source_value IN ('Medicare', 'Medicaid', 'Other'))
