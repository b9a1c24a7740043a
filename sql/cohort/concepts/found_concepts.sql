-- One row per code in use whose names, codes or concept sets hold every word of $words, or whose
-- code starts with $text, dots aside. The codes that most persons have come first.
WITH sets AS (
    SELECT variant, string_agg(concept_set, ', ' ORDER BY concept_set) AS concept_sets
    FROM membership
    GROUP BY variant
),
found AS (
    SELECT *
    FROM (
        SELECT
            *,
            lower(
                concat_ws(' ', name, standard_name, code, standard_code, source_value, concept_sets)
            ) AS said
        FROM coding
        LEFT JOIN sets USING (variant)
    )
    WHERE list_bool_and([contains(said, word) FOR word IN $words::VARCHAR[]])
        OR undotted(code) ^@ undotted($text)
        OR $text IN (concept_id::VARCHAR, source_concept_id::VARCHAR)
),
shown AS (
    SELECT
        domain, vocabulary, code, name, concept_id,
        min(source_concept_id) AS source_concept_id,
        max(concept_sets) AS concept_sets,
        string_agg(DISTINCT coalesce(unit_code, unit), ', ' ORDER BY coalesce(unit_code, unit))
            AS units,
        list(variant) AS variants,
        row_number() OVER () AS entry
    FROM found
    GROUP BY domain, vocabulary, code, name, concept_id
),
counted AS (
    SELECT entry, count(DISTINCT person_id) AS persons, count(*) AS events
    FROM coded_event
    JOIN (SELECT entry, unnest(variants) AS variant FROM shown) USING (variant)
    GROUP BY entry
)
SELECT
    domain, vocabulary, code, name, persons, events, concept_id, source_concept_id, units,
    concept_sets
FROM shown
JOIN counted USING (entry)
ORDER BY persons DESC, domain, vocabulary, code, name, concept_id
