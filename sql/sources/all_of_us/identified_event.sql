-- The rows of named_event with an id for each of their two concepts. Where the export leaves an id
-- out, the concept's code, or failing that its name, gives a local one.
SELECT
    * REPLACE (
        coalesce(concept_id, local_id(standard_in, standard_code), 0) AS concept_id,
        coalesce(source_concept_id, local_id(source_in, source_code)) AS source_concept_id
    )
FROM (
    SELECT
        *,
        coalesce(standard_vocabulary, 'All of Us') AS standard_in,
        nullif(coalesce(standard_concept_code, standard_concept_name), 'No matching concept')
            AS standard_code,
        coalesce(source_vocabulary, 'All of Us') AS source_in,
        nullif(coalesce(source_concept_code, source_concept_name), 'No matching concept')
            AS source_code
    FROM named_event
)
