-- The rows of exported_event with text in each name, where the Data Explorer has a concept id.
SELECT
    * REPLACE (
        coalesce(t_disp_standard_concept_name, standard_concept_name) AS standard_concept_name,
        coalesce(t_disp_standard_concept_code, standard_concept_code) AS standard_concept_code,
        coalesce(t_disp_standard_vocabulary, standard_vocabulary) AS standard_vocabulary,
        coalesce(t_disp_source_concept_name, source_concept_name) AS source_concept_name,
        coalesce(t_disp_source_concept_code, source_concept_code) AS source_concept_code,
        coalesce(t_disp_source_vocabulary, source_vocabulary) AS source_vocabulary,
        coalesce(t_disp_visit_occurrence_concept_name, visit_occurrence_concept_name)
            AS visit_occurrence_concept_name,
        coalesce(t_disp_value_as_concept_name, value_as_concept_name) AS value_as_concept_name,
        coalesce(t_disp_unit_concept_name, unit_concept_name) AS unit_concept_name
    )
FROM exported_event
