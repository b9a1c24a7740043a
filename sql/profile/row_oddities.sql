-- One row per table and oddity that a row shows on its own or against the tables it refers to.
-- Days are compared, and times only where the end has one: midnight stands for no time of day.
-- A row on the day of birth or death is not odd.
WITH visits AS (
    SELECT visit_occurrence_id AS visit_id, list(DISTINCT person_id) AS owners
    FROM visit_occurrence
    GROUP BY visit_occurrence_id
),
concepts AS (SELECT DISTINCT concept_id AS named_id FROM concept),
by_person AS (
    SELECT
        table_name,
        person_row.person_id,
        count_if(lifetime.person_id IS NULL) AS unknown_person,
        count_if(visit_id IS NOT NULL AND owners IS NULL) AS unknown_visit,
        count_if(NOT list_contains(owners, person_row.person_id)) AS visit_of_another,
        count_if(table_name = 'person' AND born IS NULL) AS no_birth,
        count_if(table_name <> 'person' AND day IS NULL) AS no_date,
        count_if(if(ended = ended::DATE, ended < day, ended < started)) AS ends_before_start,
        count_if(day < born) AS before_birth,
        count_if(day > died) AS after_death,
        count_if(day - born > 121 * 365.25) AS over_120,
        count_if(day > $today) AS in_future,
        count_if(concept_id = 0) AS no_standard_concept,
        count_if(concept_id <> 0 AND named_id IS NULL) AS unknown_concept
    FROM person_row
    LEFT JOIN lifetime ON lifetime.person_id = person_row.person_id
    LEFT JOIN visits USING (visit_id)
    LEFT JOIN concepts ON named_id = concept_id
    GROUP BY table_name, person_row.person_id
)
SELECT oddity, table_name AS "table", sum(rows)::BIGINT AS rows, count(*) AS persons
FROM (UNPIVOT by_person ON COLUMNS(* EXCLUDE (table_name, person_id)) INTO NAME oddity VALUE rows)
WHERE rows > 0
GROUP BY oddity, table_name
