-- One row per dated row of visit_occurrence. It covers `start` to `finish`, both inclusive. An end
-- without a time of day covers its whole day; a visit whose end is unknown, or before its start, ends
-- as it starts. One that is `ongoing` had not ended when the records were taken.
WITH stated AS (
    SELECT
        person_id, visit_occurrence_id, visit_type_concept_id,
        coalesce(visit_start_datetime, visit_start_date::TIMESTAMP) AS start,
        known_at(coalesce(visit_end_datetime, visit_end_date::TIMESTAMP)) AS stated_end
    FROM visit_occurrence
)
SELECT
    person_id,
    -- Visits without an id are told apart by their start, far from any real id.
    coalesce(visit_occurrence_id, -(1::BIGINT << 61) - epoch_ms(start)) AS visit_id,
    start,
    CASE WHEN stated_end >= start THEN stated_end ELSE known_at(start) END AS finish,
    -- 32220 is OMOP's "Still patient", whose end is the day of the extract.
    visit_type_concept_id IS NOT DISTINCT FROM 32220 OR real_end(finish) IS NULL AS ongoing
FROM stated
WHERE start IS NOT NULL
