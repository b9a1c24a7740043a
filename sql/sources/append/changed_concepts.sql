-- The lowest concept id whose added vocabulary and code differ from all that the lake has for it,
-- with the number of such ids. No row if there is none. Names may change between releases.
WITH pairs AS (
    SELECT
        concept_id,
        concat_ws(' ', 'the code', was.vocabulary_id, was.concept_code) AS was,
        concat_ws(' ', 'the code', now.vocabulary_id, now.concept_code) AS now,
        coalesce(was.vocabulary_id <> now.vocabulary_id, false)
            OR coalesce(was.concept_code <> now.concept_code, false) AS differs
    FROM earlier.concept AS was
    JOIN added.concept AS now USING (concept_id)
    WHERE concept_id <> 0
)
SELECT concept_id AS id, min(was) AS was, now, count(*) OVER () AS ids
FROM pairs
GROUP BY concept_id, now
HAVING bool_and(differs)
ORDER BY id, now
LIMIT 1
