-- One row per item that has results, so that its id is computed once and not for every result.
SELECT itemid, itemid::VARCHAR AS code, local_id('MIMIC item', itemid) AS source_concept_id
FROM (SELECT itemid FROM source.labevents UNION SELECT itemid FROM source.chartevents)
